import { answersJson } from '../../../core/answers.js';
import { writeJson } from '../../../core/json/write.js';
import type { ServedSet } from '../../../core/named-sets.js';
import type { Decision } from '../../../core/response.js';
import { anyWarnings } from '../../../core/warnings.js';
import type { Exchange } from '../../exchange.js';
import { type Failure, httpError } from '../../failure.js';
import type { Protocol, WholeReply } from '../../protocol.js';
import { adapterStatus, answerEachRow, dataReply, routesAt, setOf, uploadOf } from '../../rows/adapter.js';
import { probabilitiesOf } from '../../rows/answers.js';
import { isFailure, type Outcome } from '../../rows/decide-rows.js';
import { type Data, toJson } from '../../rows/json.js';
import { STATE } from '../../rows/states.js';
import type { ClarifaiCall } from './request.js';

/** None of these is one of the codes that Clarifai's SDK retries for ten minutes. */
const STATUS = {
  success: { code: 10000, description: 'Ok' },
  mixed: { code: 10010, description: 'Mixed Success' },
  failure: { code: 10020, description: 'Failure' },
  throttled: { code: 11005, description: 'Too many requests' },
  badKey: { code: 11008, description: 'Invalid API key' },
  badRequest: { code: 11102, description: 'Invalid request' },
  noModel: { code: 21200, description: 'Model does not exist' },
  badInput: { code: 30104, description: 'Invalid input' },
};

function outputs(exchange: Exchange): Promise<WholeReply> {
  return answerEachRow(exchange, {
    protocol: clarifai.name,
    read: async () => exchange.service.decoding.call('readClarifai', await uploadOf(exchange), exchange.signal),
    write: (job, outcomes) =>
      job.wantsSignatures ? signaturesReply(setOf(exchange)) : outputsReply(job, outcomes, exchange.id),
  });
}

function outputsReply({ inputs, config }: ClarifaiCall, outcomes: readonly Outcome[], requestId: string): WholeReply {
  const outputs = inputs.map(({ id, hasParts }, index) => {
    const outcome = outcomes[index] as Outcome;
    const about = { id: `${requestId}-item-${index}`, model: { id: config.set }, input: { id } };
    if (!isFailure(outcome)) return { status: STATUS.success, ...about, data: dataOf(outcome, hasParts) };
    return {
      status: { ...(outcome.status < 500 ? STATUS.badInput : STATUS.failure), details: outcome.message },
      ...about,
    };
  });
  const failures = outcomes.filter(isFailure);
  const [first] = failures;
  const hasAnswers = failures.length < outcomes.length;
  const overall = first ? { ...(hasAnswers ? STATUS.mixed : STATUS.failure), details: first.message } : STATUS.success;
  return dataReply(
    { status: { ...overall, req_id: requestId }, outputs },
    first && !hasAnswers ? adapterStatus(first) : 200,
  );
}

function dataOf(decision: Decision, hasParts: boolean): Data {
  const { questions, cut } = decision;
  const answers = answersJson(questions);
  const concepts = questions.flatMap((question) =>
    probabilitiesOf(question).map((value, place) => {
      const name = question.keys[place];
      return { id: `${question.id}.${name}`, name, vocab_id: question.id, value };
    }),
  );
  return {
    concepts,
    metadata: { answers, truncated: cut && true, warnings: anyWarnings([decision]) },
    parts: hasParts ? [{ id: 'return', data: { string_value: writeJson(answers) } }] : undefined,
  };
}

function signaturesReply({ columns = [STATE], questions }: ServedSet): WholeReply {
  const field = (name: string, required: boolean): Data => ({ name, type: 'STR', required });
  const asked = questions?.rendered.map(({ id, type }) => `${id} (${type})`).join(', ') ?? 'the given questions';
  const predict = {
    name: 'predict',
    methodType: 'UNARY_UNARY',
    description: `Returns, as JSON, the answers to ${asked}.`,
    inputFields: [...columns.map((name) => field(name, true)), field('questions', !questions)],
    outputFields: [{ name: 'return', type: 'STR' }],
  };
  const output = { status: STATUS.success, data: { text: { raw: writeJson(toJson({ predict })) } } };
  return dataReply({ status: STATUS.success, outputs: [output] });
}

function refuseStreaming(): never {
  const remedy = 'use /outputs, or the NDJSON routes /v1/systemone/generate and /v1/systemone/stream';
  throw httpError(404, 'invalid_request', `Clarifai's streaming calls are not served; ${remedy}`);
}

function statusOf({ status, code }: Failure): { code: number; description: string } {
  if (code === 'model_not_found') return STATUS.noModel;
  if (status === 401) return STATUS.badKey;
  if (status === 503) return STATUS.throttled;
  return status < 500 ? STATUS.badRequest : STATUS.failure;
}

const APPS = ['/v2', '/v2/users/:user/apps/:app'];
/** A client's user, app and version are Clarifai's own ids, so any is accepted. */
const OUTPUTS = APPS.flatMap((app) => [`${app}/models/:name/outputs`, `${app}/models/:name/versions/:version/outputs`]);
const STREAMING = [...OUTPUTS.map((path) => `${path}/generate`), ...APPS.map((app) => `${app}/models/outputs/stream`)];

/** Clarifai's PostModelOutputs, over REST. */
export const clarifai: Protocol = {
  name: 'clarifai',
  prefixes: ['/v2', '/v2/users'],
  keySchemes: ['Key'],
  errorReply: (failure) =>
    dataReply({ status: { ...statusOf(failure), details: failure.message } }, adapterStatus(failure)),
  routes: [...routesAt('POST', OUTPUTS, outputs), ...routesAt('POST', STREAMING, refuseStreaming)],
};
