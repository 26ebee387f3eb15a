import { KevError } from '../core/errors.js';
import { quote } from '../core/wording.js';
import type { Answerer } from './answerer.js';
import type { Request } from './request-encoder.js';

const EMPTY = 'the text is empty, so the answer is a guess; give the text to decide on';
/** One short sentence that quotes nothing, which leaves no room for a text to decide on. */
const BARE_QUESTION = /^(?:[^.?!:"“«\n'‘]|(?<=\p{L})['.](?=\p{L})){0,120}[.?!:]?$/u;

/**
 * Some callers put their text in `instructions`, as a decoder reads the two together. A model that embeds the state
 * by itself would answer about nothing. So that is refused, and any other empty state gets an unsure answer.
 */
export function checkEmptyState(request: Request, answerer: Answerer): Request {
  const { name, runner } = answerer.model;
  if (!request.state.isEmpty || !(runner.embedsStates || runner.embedder)) return request;
  const holder = request.questions.find(
    (question) => !answerer.matchOf(question) && !BARE_QUESTION.test(question.instructions.trim()),
  );
  if (!holder) return { ...request, state: { ...request.state, isUnreadable: true, warning: EMPTY } };
  const message = `is empty, and ${name} looks for its answers only there; if the text to decide on is in the instructions of ${quote(holder.id)}, move it to the state`;
  throw new KevError('invalid_request', `state ${message}`, { details: { issues: [{ path: ['state'], message }] } });
}
