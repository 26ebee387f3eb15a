import { ERROR_CODES, KevError } from '../../../core/errors.js';
import { wholeRequest } from '../../../core/json/write.js';
import { LIMITS, requestTooLarge } from '../../../core/limits.js';
import { quote } from '../../../core/wording.js';
import { Connection, type Reply } from './connection.js';
import type { SharedFlags } from './flags.js';
import type { Asked } from './questions.js';
import { type Answer, type Answerer, type Notify, type Result, readResult } from './result.js';

/** What a server gives for a fault in the request. */
const REQUEST_FAULTS = [413, 422];

/** A running server. Nothing here falls back to a model in this process. */
export async function connect(server: string, asked: Asked, flags: SharedFlags, notify: Notify): Promise<Answerer> {
  const connection = await Connection.to(server, flags.timeout);
  const { overflow } = flags.load;
  const route = `/v1/systemone${overflow ? `?overflow=${overflow}` : ''}`;
  const taught = taughtIds(asked);
  if (asked.taught !== undefined && taught.length === 0) {
    notify(
      "warning: these questions have no taught answers, so it cannot be checked that the server has the set's file",
    );
  }
  if (asked.temperature !== undefined) {
    notify("warning: the set's temperature cannot be sent, so the server's own applies");
  }
  const failure = (problem: string): KevError => connection.failure(problem);
  const notKev = (what: string): KevError => failure(`${what}; give the URL that "kev-serve serve" printed`);

  function bodyOf({ status, body }: Reply): string {
    if (status === 200) return body;
    if (status === 401) throw new KevError('forbidden', failure('wants its API key; put that in KEV_API_KEY').message);
    const { code, error } = Object(parsed(body, JSON.parse));
    if (!ERROR_CODES.includes(code) || typeof error !== 'string') throw notKev(`replied with status ${status}`);
    if (REQUEST_FAULTS.includes(status) || code === 'invalid_output') throw new KevError(code, error);
    throw failure(`replied with status ${status}: ${error}`);
  }

  return {
    check: async () => bodyOf(await connection.send('/v1/models')),
    async answer(parts, signal) {
      const request = wholeRequest(parts);
      if (Buffer.byteLength(request) > LIMITS.requestBytes) throw requestTooLarge();
      const result = parsed(bodyOf(await connection.send(route, request, signal)), readResult);
      if (!result || !answersAll(result, asked)) throw notKev('replied with no answers');
      const untaught = taught.find((id) => !result.answers[id]?.taught);
      if (untaught === undefined) return result;
      throw failure(`answered ${quote(untaught)} untaught; start it with --taught and this file`);
    },
    close: () => connection.close(),
  };
}

function taughtIds({ taught, questions }: Asked): string[] {
  const { lessons } = Object(taught);
  const ids = Array.isArray(lessons) ? lessons.filter((each) => each?.is_taught).map((each) => each.question) : [];
  return ids.filter((id) => questions.has(id));
}

function parsed<Value>(body: string, parse: (json: string) => Value): Value | undefined {
  try {
    return parse(body);
  } catch {
    return undefined;
  }
}

/** A missing number would compare as a no. */
function answersAll({ answers }: Result, { questions }: Asked): boolean {
  const isWhole = (answer: Answer): boolean =>
    answer.type === 'noul' ? typeof answer.noul === 'number' : typeof answer.probabilities === 'object';
  return [...questions].every(([id, question]) => {
    const answer = answers?.[id];
    return answer && question instanceof Map && answer.type === question.get('type') && isWhole(answer);
  });
}
