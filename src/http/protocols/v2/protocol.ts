import { writeJson } from '../../../core/json/write.js';
import type { ServedSet } from '../../../core/named-sets.js';
import type { Decision } from '../../../core/response.js';
import { anyWarnings } from '../../../core/warnings.js';
import { PRODUCT } from '../../../files/product.js';
import type { Exchange } from '../../exchange.js';
import type { Protocol, WholeReply } from '../../protocol.js';
import {
  ALIVE,
  answerRows,
  configurationOf,
  dataReply,
  plainError,
  probe,
  routesAt,
  setOf,
  uploadOf,
} from '../../rows/adapter.js';
import { cutRows, reviewRows } from '../../rows/answers.js';
import { type Data, toJson } from '../../rows/json.js';
import { checkVersion, SET_VERSION } from '../../rows/sets.js';
import { STATE } from '../../rows/states.js';
import { binaryOf, type Output, outputsOf } from './outputs.js';
import type { V2Call } from './request.js';

const JSON_LENGTH = 'inference-header-content-length';
const ANY_ROWS = -1;

function modelOf(exchange: Exchange): ServedSet {
  const set = setOf(exchange);
  checkVersion(exchange.params.version);
  return set;
}

function infer(exchange: Exchange): Promise<WholeReply> {
  const { service, headers, signal } = exchange;
  return answerRows(exchange, {
    protocol: v2.name,
    async read() {
      const upload = await uploadOf(exchange, modelOf(exchange));
      return service.decoding.call(
        'readV2',
        { ...upload, jsonLength: headers[JSON_LENGTH] as string | undefined },
        signal,
      );
    },
    write: (job, decisions) => inferenceReply(exchange, job, decisions),
  });
}

function inferenceReply(exchange: Exchange, job: V2Call, decisions: readonly Decision[]): WholeReply {
  const known = outputsOf(job.config.questions?.rendered);
  const binary: Buffer[] = [];
  const outputs = job.outputs.map(({ name, isBinary }): Data => {
    const { datatype, width, valuesOf } = known.get(name) as Output;
    const head = { name, shape: [decisions.length, width], datatype };
    const data = decisions.flatMap(({ questions }) => valuesOf(questions));
    if (!isBinary) return { ...head, data };
    const bytes = binaryOf(data);
    binary.push(bytes);
    // `mlserver infer` loses the lines of a tensor that has any other parameter.
    return { ...head, parameters: { binary_data_size: bytes.length } };
  });
  const warnings = anyWarnings(decisions);
  const reply = dataReply({
    model_name: job.config.set,
    model_version: SET_VERSION,
    id: job.id ?? exchange.id,
    // The protocol's parameters cannot be objects or lists.
    parameters: {
      configuration: writeJson(toJson(configurationOf(job.config, exchange))),
      truncated_rows: cutRows(decisions)?.join(','),
      review_rows: reviewRows(decisions)?.join(','),
      warnings: warnings && writeJson(warnings),
    },
    outputs,
  });
  if (binary.length === 0) return reply;
  const json = Buffer.from(reply.body);
  const headers = { [JSON_LENGTH]: String(json.length) };
  return { type: 'application/octet-stream', headers, body: Buffer.concat([json, ...binary]) };
}

function modelMetadata(exchange: Exchange): WholeReply {
  const { name, columns = [STATE], questions } = modelOf(exchange);
  const inputs = questions ? columns : [...columns, 'questions'];
  return dataReply({
    name,
    versions: [SET_VERSION],
    platform: PRODUCT.name,
    inputs: inputs.map((input) => ({ name: input, datatype: 'BYTES', shape: [ANY_ROWS, 1] })),
    outputs: Array.from(outputsOf(questions?.rendered).values(), ({ name, datatype, width }) => ({
      name,
      datatype,
      shape: [ANY_ROWS, width],
    })),
  });
}

function repositoryIndex({ service }: Exchange): WholeReply {
  return dataReply(service.sets.all.map(({ name }) => ({ name, version: SET_VERSION, state: 'READY' })));
}

const modelPaths = (suffix: string): string[] =>
  ['/v2/models/:name', '/v2/models/:name/versions/:version'].map((path) => path + suffix);

/** The Open Inference Protocol's REST form, with Triton's binary tensors. */
export const v2: Protocol = {
  name: 'v2',
  prefixes: ['/v2'],
  rootReply: ALIVE,
  errorReply: plainError,
  routes: [
    probe('/v2/health/live', dataReply({ live: true })),
    // kserve's client reads `ready`, and the protocol's text says `live`.
    probe('/v2/health/ready', dataReply({ ready: true, live: true }), true),
    ...routesAt('GET', ['/v2'], () => dataReply({ ...PRODUCT, extensions: ['binary_tensor_data'] })),
    ...routesAt('POST', ['/v2/repository/index'], repositoryIndex),
    ...routesAt('GET', modelPaths(''), modelMetadata),
    ...routesAt('GET', modelPaths('/ready'), (exchange) => dataReply({ name: modelOf(exchange).name, ready: true })),
    ...routesAt('POST', modelPaths('/infer'), infer),
  ],
};
