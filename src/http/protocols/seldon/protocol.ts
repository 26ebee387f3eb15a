import { type AnsweredQuestion, answersJson } from '../../../core/answers.js';
import { KevError } from '../../../core/errors.js';
import type { JsonObject } from '../../../core/json/value.js';
import { argmax, sum } from '../../../core/probabilities.js';
import type { RenderedQuestion } from '../../../core/request.js';
import type { Decision } from '../../../core/response.js';
import { anyWarnings } from '../../../core/warnings.js';
import { PRODUCT } from '../../../files/product.js';
import type { Exchange } from '../../exchange.js';
import type { Failure } from '../../failure.js';
import { JSON_TYPE, type Protocol, type Route, type WholeReply } from '../../protocol.js';
import { adapterStatus, answerRows, dataReply, openUploadOf, probe, routesAt, setOf } from '../../rows/adapter.js';
import { confidenceOf, cutRows, probabilitiesOf, reviewRows } from '../../rows/answers.js';
import { type Data, toJson, verbatim } from '../../rows/json.js';
import { SET_VERSION } from '../../rows/sets.js';
import { metaData, tableData } from './message.js';
import type { SeldonCall, Step } from './request.js';

type Fields = Record<string, Data | undefined>;
/** A reply's payload, and the tags that it adds. */
type Write = (job: SeldonCall, decisions: readonly Decision[]) => { payload: Fields; tags?: Fields };

const columnNames = (questions: readonly Pick<RenderedQuestion, 'id' | 'keys'>[] = []): string[] =>
  questions.flatMap(({ id, keys }) => keys.map((key) => `${id}.${key}`));

/** One for each row of a table, and otherwise the only one. */
function answersOf({ encoding }: SeldonCall, decisions: readonly Decision[]): Data {
  const answers = decisions.map(({ questions }) => answersJson(questions));
  return encoding ? answers : (answers[0] as JsonObject);
}

/** A table of numbers has no place for a scan's evidence. */
function scanTags(job: SeldonCall, decisions: readonly Decision[]): Fields {
  const isScanned = decisions.some(({ questions }) => questions.some(({ evidence }) => evidence));
  return isScanned ? { kev_answers: answersOf(job, decisions) } : {};
}

const WRITERS: Record<Step, Write> = {
  predict(job, decisions) {
    if (!job.encoding) return { payload: { jsonData: { answers: answersOf(job, decisions) } } };
    const rows = decisions.map(({ questions }) => questions.flatMap(probabilitiesOf));
    const data = tableData(job.encoding, columnNames(job.config.questions?.rendered), rows);
    return { payload: { data }, tags: scanTags(job, decisions) };
  },
  route(job, decisions) {
    const [{ minConfidence = 0 }, fallback] = [job.config, job.fallback];
    const routes = decisions.map(({ questions }) => {
      const question = questions[0] as AnsweredQuestion;
      return question.needsReview || confidenceOf(question) < minConfidence ? fallback : argmax(question.probabilities);
    });
    const other = routes.findIndex((route) => route !== routes[0]);
    if (other < 0) return { payload: { data: { ndarray: [routes.slice(0, 1)] } }, tags: scanTags(job, decisions) };
    const message = `row 0 takes route ${routes[0]} and row ${other} takes route ${routes[other]}, but a message goes one way; send them apart`;
    throw new KevError('invalid_request', message);
  },
  transform: (job, decisions) => ({
    payload: { [job.payload]: verbatim(job.payloadJson) },
    tags: { kev_answers: answersOf(job, decisions) },
  }),
};

const puidOf = ({ headers, id }: Exchange): string => (headers['seldon-puid'] as string | undefined) || id;
const isUnlogged = ({ headers }: Exchange): boolean => /^true$/i.test(String(headers['seldon-skip-logging']));

function answer(step: Step): Route['handle'] {
  return (exchange) =>
    answerRows(exchange, {
      protocol: seldon.name,
      isUnlogged: isUnlogged(exchange),
      async read() {
        const upload = { ...(await openUploadOf(exchange)), step, puid: puidOf(exchange) };
        return exchange.service.decoding.call('readSeldon', upload, exchange.signal);
      },
      write(job, decisions) {
        const { payload, tags } = WRITERS[step](job, decisions);
        const ownTags = toJson({
          kev_set: job.config.set,
          kev_truncated_rows: cutRows(decisions),
          kev_review_rows: reviewRows(decisions),
          kev_warnings: anyWarnings(decisions),
          ...tags,
        });
        const metrics = [
          { type: 'COUNTER', key: 'kev_rows', value: decisions.length },
          { type: 'COUNTER', key: 'kev_input_tokens', value: sum(decisions.map(({ inputTokens }) => inputTokens)) },
          { type: 'TIMER', key: 'kev_request_ms', value: Math.round(performance.now() - exchange.startedAt) },
        ];
        return dataReply({ meta: metaData(job.meta, ownTags as JsonObject, metrics), ...payload });
      },
    });
}

async function aggregate(exchange: Exchange): Promise<WholeReply> {
  const upload = { bytes: await exchange.body(), puid: puidOf(exchange) };
  return { type: JSON_TYPE, body: await exchange.service.decoding.call('aggregateSeldon', upload, exchange.signal) };
}

/** The model learns nothing from it. It goes to the request log, beside the rows that it is about. */
async function feedback(exchange: Exchange): Promise<WholeReply> {
  const { service, signal } = exchange;
  const model = setOf(exchange).name;
  const { puid, json } = await service.decoding.call('readSeldonFeedback', await exchange.body(), signal);
  if (!isUnlogged(exchange)) {
    service.requestLog?.add(seldon.name, puid || puidOf(exchange), () => ({ model, feedback: verbatim(json) }));
  }
  return dataReply({ meta: {}, data: { ndarray: [] } });
}

function metadata(exchange: Exchange): WholeReply {
  const { name, columns, questions } = setOf(exchange);
  const table = (messagetype: string, names: readonly string[]): Data => ({
    messagetype,
    schema: { names, shape: [names.length] },
  });
  return dataReply({
    name,
    versions: [SET_VERSION],
    platform: PRODUCT.name,
    inputs: [columns ? table('ndarray', columns) : { messagetype: 'strData' }],
    outputs: [columns ? table('ndarray', columnNames(questions?.rendered)) : { messagetype: 'jsonData' }],
  });
}

function errorReply(failure: Failure): WholeReply {
  const reason = failure.status < 500 ? 'MICROSERVICE_BAD_DATA' : 'MICROSERVICE_INTERNAL_ERROR';
  return dataReply({ status: { status: 1, code: -1, info: failure.message, reason } }, adapterStatus(failure));
}

const API = '/api/v1.0';
/** Where a gateway puts a deployment, whose name is then the set's. */
const gateways = (call: string): string[] =>
  ['', '/seldon/:name', '/seldon/:namespace/:name'].map((start) => `${start}${API}/${call}`);
const TRANSFORMS = ['/transform-input', '/transform-output'];
const STATUS = dataReply({
  name: PRODUCT.name,
  versions: [PRODUCT.version],
  platform: PRODUCT.name,
  inputs: [],
  outputs: [],
});

/** Seldon Core 1's REST API: a model, router, combiner or transformer in a graph. */
export const seldon: Protocol = {
  name: 'seldon',
  prefixes: ['/seldon/', API, '/predict', '/route', '/aggregate', '/send-feedback', '/metadata', ...TRANSFORMS],
  errorReply,
  routes: [
    ...routesAt('POST', ['/predict', ...gateways('predictions')], answer('predict')),
    ...routesAt('POST', ['/route'], answer('route')),
    ...routesAt('POST', TRANSFORMS, answer('transform')),
    ...routesAt('POST', ['/aggregate'], aggregate),
    ...routesAt('POST', ['/send-feedback', ...gateways('feedback')], feedback),
    ...routesAt('GET', ['/metadata', ...gateways('metadata')], metadata),
    ...['', API].flatMap((start) => [
      probe(`${start}/health/ping`, { type: 'text/plain', body: 'pong' }),
      probe(`${start}/health/status`, STATUS, true),
    ]),
  ],
};
