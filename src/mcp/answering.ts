import { answersJson } from '../core/answers.js';
import { asRowFault, KevError } from '../core/errors.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { limitExceeded } from '../core/limits.js';
import type { SetQuestions } from '../core/named-sets.js';
import type { DecideOptions } from '../core/options.js';
import { requestParts } from '../core/question-set.js';
import { type Decision, integer, responseJson, resultJson } from '../core/response.js';
import { fewWarnings, warningsOf } from '../core/warnings.js';
import { mebibytes } from '../core/wording.js';
import type { Decider } from '../runtime/decider.js';
import { inOrder } from '../runtime/in-order.js';
import { MCP_LIMITS } from './limits.js';

/** What is asked of each state of a call. */
export interface Asking {
  readonly questions: SetQuestions;
  readonly options: DecideOptions;
  /** Of the call, apart from its questions. */
  readonly warnings: readonly string[];
}

/** The result that `--request-json` gives. */
export async function answerOne(decider: Decider, state: JsonValue, asking: Asking): Promise<JsonObject> {
  const decision = await decider.decide(requestParts(state, asking.questions.json), asking.options);
  const warnings = fewWarnings([...sharedWarnings(asking), ...decision.warnings]);
  return resultJson({ ...decision, warnings }, decider.info.served_by);
}

export async function answerMany(
  decider: Decider,
  states: readonly JsonValue[],
  asking: Asking,
  onProgress: (done: number, total: number) => void,
): Promise<JsonObject> {
  const { questions, options } = asking;
  checkResultSize(states.length * leastAnswerBytes(questions));
  await decider.checkQuestions(questions.json, options);

  const shared = sharedWarnings(asking);
  const decide = (state: JsonValue, signal: AbortSignal): Promise<Decision | KevError> =>
    decider.decide(requestParts(state, questions.json), { ...options, signal }).catch(asRowFault);
  const results: JsonObject[] = [];
  for await (const outcome of inOrder(states, decide, { signal: options.signal })) {
    results.push(new Map([['index', integer(results.length)], ...outcomeJson(outcome, shared)]));
    onProgress(results.length, states.length);
  }
  const result = new Map<string, JsonValue>([
    ['results', results],
    ['failed', integer(results.filter((each) => each.has('error')).length)],
  ]);
  if (shared.length > 0) result.set('warnings', shared);
  return result.set('served_by', new Map(Object.entries(decider.info.served_by)));
}

export function checkResultSize(bytes: number): void {
  if (bytes <= MCP_LIMITS.resultBytes) return;
  const message = `the result would be over the ${mebibytes(MCP_LIMITS.resultBytes)} limit; send fewer texts or questions in each call`;
  throw limitExceeded('resultBytes', MCP_LIMITS.resultBytes, message);
}

/** The decider sees the questions as they were written out again, and so misses a repeated key. */
function sharedWarnings({ questions, warnings }: Asking): string[] {
  return warningsOf([{ warnings }, ...questions.rendered]);
}

/** About the size of one state's answers, so that a result that is too large is refused before the work. */
function leastAnswerBytes({ rendered }: SetQuestions): number {
  const guesses = rendered.map((question) => ({ ...question, probabilities: question.keys.map(() => 0) }));
  return writeJson(answersJson(guesses)).length;
}

/** An agent pays for each token that it reads, so this leaves out what every state would repeat. */
function outcomeJson(outcome: Decision | KevError, shared: readonly string[]): JsonObject {
  if (outcome instanceof KevError) {
    return new Map([['error', new Map(Object.entries({ code: outcome.code, message: outcome.message }))]]);
  }
  const response = responseJson({ ...outcome, warnings: outcome.warnings.filter((each) => !shared.includes(each)) });
  response.delete('model');
  if (!outcome.cut) response.delete('usage');
  return response;
}
