import { answersJson } from '../../core/answers.js';
import { writeJson } from '../../core/json/write.js';
import { anyWarnings } from '../../core/warnings.js';
import type { DecodingThread } from '../body/decoding-thread.js';
import type { Failure } from '../failure.js';
import { headlineOf } from '../rows/answers.js';
import type { RowCall } from '../rows/call.js';
import { isFailure, type Outcome } from '../rows/decide-rows.js';
import { type Data, toJson, verbatim } from '../rows/json.js';
import type { LogFile } from './log-file.js';

const VERSION = 1;
/** Every row's line repeats the id, so a longer one gives way to the server's. */
const ID_CHARACTERS = 256;

type Fields = Record<string, Data | undefined>;

/** One JSON line for each row, in the vocabulary of Seldon's request logger. No method throws. */
export class RequestLog {
  constructor(
    private readonly file: LogFile,
    private readonly decoding: DecodingThread,
  ) {}

  async addRows(protocol: string, serverId: string, job: RowCall, outcomes: readonly Outcome[]): Promise<void> {
    const states = job.rows.map((row) => ('state' in row ? { state: row.state, isTable: row.isTable } : undefined));
    const requests = await this.decoding.call('describeRows', states, undefined).catch(() => []);
    const id = job.id && job.id.length <= ID_CHARACTERS ? job.id : serverId;
    for (const [index, outcome] of outcomes.entries()) {
      this.add(protocol, `${id}-item-${index}`, () => rowFields(job.config.set, requests[index], outcome));
    }
  }

  /** For a System One request, or one state of a stream. */
  async addRequest(id: string, index: number, json: string | undefined, outcome: Outcome): Promise<void> {
    const described = await this.decoding.call('describeRequest', json ?? '', undefined).catch(() => undefined);
    this.add('systemone', `${id}-item-${index}`, () => rowFields(described?.model, described?.request, outcome));
  }

  /** For a request whose rows could not be read. */
  addFailure(protocol: string, id: string, failure: Failure): void {
    this.add(protocol, id, () => rowFields(undefined, undefined, failure));
  }

  add(protocol: string, id: string, fields: () => Fields): void {
    const start = { '@timestamp': new Date().toISOString(), version: VERSION, RequestId: id, protocol };
    this.file.add(() => writeJson(toJson({ ...start, ...fields() })));
  }
}

function rowFields(model: string | undefined, request: string | undefined, outcome: Outcome): Fields {
  const asked = { model, request: request && verbatim(request) };
  if (isFailure(outcome)) return { ...asked, error: { code: outcome.code, message: outcome.message } };
  const { questions, cut } = outcome;
  const elements = new Map(questions.map((question) => [question.id, headlineOf(question)]));
  return {
    ...asked,
    response: { elements, answers: answersJson(questions), truncated: cut && true, warnings: anyWarnings([outcome]) },
  };
}
