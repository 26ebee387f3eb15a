import { ERROR_CODES, KevError } from '../../../core/errors.js';
import { wholeRequest } from '../../../core/json/write.js';
import { LIMITS, requestTooLarge } from '../../../core/limits.js';
import { quote } from '../../../core/wording.js';
import { Connection, type Reply } from './connection.js';
import type { SharedFlags } from './flags.js';
import type { Asked } from './questions.js';
import { type Answer, type Answerer, type Result, readResult } from './result.js';

/** What a server gives for a fault in the request. */
const REQUEST_FAULTS = [413, 422];
/** A server that holds the taught file with this checksum sends the header back. */
const TAUGHT_FILE = 'x-kev-taught-file';

/** A running server. Nothing here falls back to a model in this process. */
export async function connect(server: string, asked: Asked, flags: SharedFlags): Promise<Answerer> {
  const checksum = checksumOf(asked, flags);
  const connection = await Connection.to(server, flags.timeout, checksum ? { [TAUGHT_FILE]: checksum } : {});
  // The server's own defaults must not change what the command does.
  const { overflow = 'scan', temperature = asked.temperature } = flags.load;
  const query = new URLSearchParams({ overflow, ...(temperature && { temperature: String(temperature) }) });
  const route = `/v1/systemone?${query}`;
  const taught = taughtIds(asked);
  const failure = (problem: string): KevError => connection.failure(problem);
  const notKev = (what: string): KevError => failure(`${what}; give the URL that "kev-serve serve" printed`);

  function bodyOf({ status, headers, body }: Reply): string {
    if (status === 200 && headers[TAUGHT_FILE] !== checksum) {
      const path = flags.questions;
      throw failure(`does not hold ${path}, but another taught file or none; start it with --taught ${path}`);
    }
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
      throw failure(`answered ${quote(untaught)} untaught, as the question was edited; put it back, or teach again`);
    },
    close: () => connection.close(),
  };
}

function checksumOf({ taught }: Asked, { questions: path }: SharedFlags): string | undefined {
  const { checksum } = Object(taught);
  if (taught === undefined || /^[\da-f]{64}$/.test(checksum)) return checksum;
  throw new KevError('invalid_taught_file', `${path} is damaged; restore it, or teach again`);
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
