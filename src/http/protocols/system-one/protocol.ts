import type { z } from 'zod';
import type { OnAnswer } from '../../../answering/answerer.js';
import type { Request } from '../../../answering/request-encoder.js';
import { answerJson } from '../../../core/answers.js';
import type { JsonValue } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import { DEFAULT_MODEL } from '../../../core/options.js';
import { invalidRequest } from '../../../core/request-schema.js';
import { type Decision, merged } from '../../../core/response.js';
import { anyWarnings } from '../../../core/warnings.js';
import { quote } from '../../../core/wording.js';
import type { Exchange } from '../../exchange.js';
import { failureOf } from '../../failure.js';
import { HTTP_LIMITS } from '../../limits.js';
import { JSON_TYPE, jsonReply, type Protocol, plainReply, type Reply, type Route } from '../../protocol.js';
import type { ServedModel } from '../../served-model.js';
import { decisionBody, fields, passesHeader } from './bodies.js';
import { errorFields } from './errors.js';
import { permute } from './permute.js';
import * as schemas from './schemas.js';
import { StateStream } from './stream.js';

const NDJSON = 'application/x-ndjson';
/** The second is the SDKs' default. */
const MODEL_NAMES = [DEFAULT_MODEL, 'jev-latest'];
/** The SDKs want a date, and a package holds none. */
const UNKNOWN_DATE = '1970-01-01';

async function jsonText(exchange: Exchange): Promise<string> {
  const type = exchange.mediaType;
  if (type === '' || /^application\/(.+\+)?json$/.test(type)) return exchange.text();
  const remedy = type.startsWith('multipart/') ? 'this server reads no images, so send' : 'send';
  throw invalidRequest([{ path: [], message: `came as ${quote(type)}; ${remedy} Content-Type: ${JSON_TYPE}` }]);
}

/** Decides on the body's text, and gives the outcome its line in the request log. */
async function logged(exchange: Exchange, work: (json: string) => Promise<Decision>): Promise<Decision> {
  const deciding = jsonText(exchange).then(work);
  const log = exchange.service.requestLog;
  if (log) {
    const outcome = await deciding.catch(failureOf);
    await log.addRequest(exchange.id, 0, exchange.textRead, outcome);
  }
  return deciding;
}

async function decide(exchange: Exchange): Promise<Reply> {
  const { model, signal } = exchange;
  return decisionReply(await logged(exchange, (json) => model.decide(json, { signal })), model);
}

function decisionReply(decision: Decision, model: ServedModel): Reply {
  return { ...jsonReply(decisionBody(decision, model)), headers: passesHeader(decision) };
}

async function separate(exchange: Exchange): Promise<Reply> {
  const { model, signal } = exchange;
  async function inPasses(request: Request): Promise<Decision> {
    const runs = request.questions.map((question) => model.plan({ ...request, questions: [question] }, { signal }));
    const passes: Decision[] = [];
    for (const run of runs) passes.push(await run());
    const decision = merged(passes);
    return { ...decision, ...(await model.decider.countOutput(request, decision.questions, signal)) };
  }
  const decision = await logged(exchange, (json) => model.withEncoded(json, { signal }, inPasses));
  return decisionReply(decision, model);
}

async function permuteOptions(exchange: Exchange): Promise<Reply> {
  const { model, service, signal } = exchange;
  const permutation = await service.decoding.call('readPermutation', await jsonText(exchange), signal);
  return jsonReply(await permute(model, permutation, signal));
}

async function countTokens(exchange: Exchange): Promise<Reply> {
  return plainReply(await exchange.model.countTokens(await jsonText(exchange), { signal: exchange.signal }));
}

function generate(exchange: Exchange): Reply {
  const { model, signal } = exchange;
  return {
    type: NDJSON,
    async stream(send) {
      const sendLine = (line: JsonValue): Promise<void> => send(`${writeJson(line)}\n`);
      // The model waits for no reader: one request's answers are bounded.
      const onAnswer: OnAnswer = (question) => {
        const warnings = anyWarnings([question]);
        void sendLine(fields({ id: question.id, answer: answerJson(question), ...(warnings && { warnings }) }));
      };
      const decision = await logged(exchange, (json) => model.decide(json, { signal }, onAnswer));
      const closing = decisionBody({ ...decision, questions: [] }, model);
      closing.delete('answers');
      await sendLine(new Map([['done', true], ...closing]));
    },
  };
}

function streamStates(exchange: Exchange): Reply {
  return { type: NDJSON, stream: (send) => new StateStream(exchange, send).run() };
}

function listModels({ model: { info, overflow } }: Exchange): Reply {
  const { model, engine, units } = info.served_by;
  const facts = {
    description: `${model}, on the ${engine} engine of kev-serve`,
    release_date: UNKNOWN_DATE,
    run: model,
    base: model,
    device: units,
    backend: engine,
    temperature: info.temperature,
    max_state_tokens: overflow ? info.max_tokens : HTTP_LIMITS.stateTokens,
    max_options: info.max_options,
    truncate_states: overflow === 'truncate',
  };
  return plainReply({ models: MODEL_NAMES.map((name) => ({ name, ...facts })) });
}

type Content = Record<string, z.ZodType>;
const json = (schema: z.ZodType): Content => ({ [JSON_TYPE]: schema });

function post(suffix: string, handle: Route['handle'], summary: string, request: Content, response: Content): Route {
  const doc = { id: suffix.slice(1) || 'decide', summary, request, response, error: schemas.errorBody };
  return { method: 'POST', path: `/v1/systemone${suffix}`, handle, doc };
}

const [request, response] = [json(schemas.request), json(schemas.response)];

export const systemOne: Protocol = {
  name: 'systemone',
  prefixes: ['/v1'],
  errorReply: (failure, exchange) => plainReply(errorFields(failure, exchange?.textRead), failure.status),
  routes: [
    post('', decide, 'Answer questions about a text', request, response),
    post('/separate', separate, 'Answer each question in a pass of its own', request, response),
    post(
      '/permute',
      permuteOptions,
      'Ask a choice question with its options in several orders',
      json(schemas.permuteRequest),
      json(schemas.permuteResponse),
    ),
    post('/tokens', countTokens, "Measure a request against the model's window", request, json(schemas.tokenCount)),
    post('/generate', generate, 'Send each answer as soon as it is ready', request, {
      [NDJSON]: schemas.generatedLine,
    }),
    post(
      '/stream',
      streamStates,
      'Ask the same questions about a stream of texts',
      { [NDJSON]: schemas.streamBody },
      { [NDJSON]: schemas.streamedLine },
    ),
    {
      method: 'GET',
      path: '/v1/models',
      handle: listModels,
      doc: { id: 'models', summary: 'Describe the model', response: json(schemas.models), error: schemas.errorBody },
    },
  ],
};
