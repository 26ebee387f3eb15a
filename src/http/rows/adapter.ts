import { writeJson } from '../../core/json/write.js';
import type { ServedSet } from '../../core/named-sets.js';
import type { Decision } from '../../core/response.js';
import type { Exchange } from '../exchange.js';
import { type Failure, failureOf } from '../failure.js';
import { JSON_TYPE, type Route, type WholeReply } from '../protocol.js';
import { markHeaders } from './answers.js';
import type { Config, OpenUpload, RowCall, Upload } from './call.js';
import { decideRows, type Outcome } from './decide-rows.js';
import { type Data, toJson, verbatim } from './json.js';
import { setNamed } from './sets.js';

// What adapters share on the main thread.

interface Translation<Read extends RowCall, Result> {
  readonly protocol: string;
  /** Keeps the rows out of the request log. */
  readonly isUnlogged?: boolean;
  read(): Promise<Read>;
  write(job: Read, results: Result[]): WholeReply;
}

/** Reads rows, decides them, logs them and writes the reply. One failed row fails the request. */
export function answerRows<Read extends RowCall>(
  exchange: Exchange,
  translation: Translation<Read, Decision>,
): Promise<WholeReply> {
  return translate(exchange, translation as Translation<Read, Outcome>, false);
}

/** The same, for a protocol that has a status for each row. */
export function answerEachRow<Read extends RowCall>(
  exchange: Exchange,
  translation: Translation<Read, Outcome>,
): Promise<WholeReply> {
  return translate(exchange, translation, true);
}

async function translate<Read extends RowCall>(
  exchange: Exchange,
  { protocol, isUnlogged, read, write }: Translation<Read, Outcome>,
  answersEachRow: boolean,
): Promise<WholeReply> {
  const { model, signal, service } = exchange;
  const log = isUnlogged ? undefined : service.requestLog;
  let job: Read | undefined;
  try {
    job = await read();
    const outcomes = job.rows.length === 0 ? [] : await decideRows(model, job, { signal, answersEachRow });
    const reply = write(job, outcomes);
    Object.assign(exchange.replyHeaders, markHeaders(outcomes));
    await log?.addRows(protocol, exchange.id, job, outcomes);
    return reply;
  } catch (error) {
    const failure = failureOf(error);
    if (job) await log?.addRows(protocol, exchange.id, job, Array(job.rows.length).fill(failure));
    else log?.addFailure(protocol, exchange.id, failure);
    throw error;
  }
}

/** The set that the path names, or the default. */
export function setOf({ service, params }: Exchange): ServedSet {
  return setNamed(service.sets, params.name);
}

export async function uploadOf(exchange: Exchange, set = setOf(exchange)): Promise<Upload> {
  return { set, bytes: await exchange.body() };
}

export async function openUploadOf(exchange: Exchange): Promise<OpenUpload> {
  return { ...(await uploadOf(exchange)), sets: exchange.service.sets };
}

export function dataReply(data: Data, status = 200): WholeReply {
  return { status, type: JSON_TYPE, body: writeJson(toJson(data)) };
}

/** What kserve's liveness check wants at `/`. */
export const ALIVE = dataReply({ status: 'alive' });

/** These protocols have no 422. */
export function adapterStatus({ status }: Failure): number {
  return status === 422 ? 400 : status;
}

/** The error of Open Inference and TensorFlow Serving. */
export function plainError(failure: Failure): WholeReply {
  return dataReply({ error: failure.message }, adapterStatus(failure));
}

/** The settings that a request was answered with. */
export function configurationOf(config: Config, { model }: Exchange): Record<string, Data | undefined> {
  return {
    set: config.set,
    temperature: config.temperature ?? model.temperature ?? model.info.temperature,
    min_confidence: config.minConfidence,
    questions: config.hasOwnQuestions && config.questions ? verbatim(config.questions.json) : undefined,
  };
}

/** A route for supervisors, which have no key. With `needsModel` it fails until warm-up, and while stopping. */
export function probe(path: string, reply: WholeReply, needsModel = false): Route {
  const handle = ({ service }: Exchange): WholeReply => {
    if (needsModel && service.phase !== 'ready') throw service.unavailable();
    return reply;
  };
  return { method: 'GET', path, isOpen: true, handle };
}

export function routesAt(method: Route['method'], paths: readonly string[], handle: Route['handle']): Route[] {
  return paths.map((path) => ({ method, path, handle }));
}
