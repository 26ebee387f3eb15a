import { answersJson } from '../../../core/answers.js';
import { writeJson } from '../../../core/json/write.js';
import { anyWarnings } from '../../../core/warnings.js';
import type { Exchange } from '../../exchange.js';
import { HTTP_LIMITS } from '../../limits.js';
import type { Protocol, WholeReply } from '../../protocol.js';
import { answerRows, configurationOf, dataReply, openUploadOf, plainError } from '../../rows/adapter.js';
import { cutRows } from '../../rows/answers.js';
import { readConfig } from '../../rows/call.js';
import { toJson } from '../../rows/json.js';

/** How long clients are told to wait for a reply. */
const TIMEOUT_SECONDS = 3600;

function generate(exchange: Exchange): Promise<WholeReply> {
  return answerRows(exchange, {
    protocol: openLlm.name,
    read: async () => exchange.service.decoding.call('readOpenLlm', await openUploadOf(exchange), exchange.signal),
    write: ({ config, ignored }, decisions) =>
      dataReply({
        responses: decisions.map(({ questions }) => answersJson(questions)),
        configuration: { ...configurationOf(config, exchange), ignored, truncated: cutRows(decisions) && true },
        warnings: anyWarnings(decisions),
      }),
  });
}

function metadata(exchange: Exchange): WholeReply {
  const { usual, all } = exchange.service.sets;
  const { served_by: servedBy, max_tokens, max_options } = exchange.model.info;
  const configuration = {
    ...configurationOf(readConfig(usual, new Map(), []), exchange),
    compute_units: servedBy.units,
    limits: { max_tokens, max_options, max_questions: HTTP_LIMITS.questions, max_body_bytes: HTTP_LIMITS.bodyBytes },
    sets: all.map(({ name }) => name),
  };
  return dataReply({
    model_id: servedBy.model,
    timeout: TIMEOUT_SECONDS,
    model_name: usual.name,
    framework: servedBy.engine === 'coreml' ? 'coreml' : 'onnxruntime',
    configuration: writeJson(toJson(configuration)),
    supports_embeddings: false,
    supports_hf_agent: false,
  });
}

/** The shapes of OpenLLM 0.2's service. */
export const openLlm: Protocol = {
  name: 'openllm',
  prefixes: ['/v1/generate', '/v1/metadata'],
  errorReply: plainError,
  routes: [
    { method: 'GET', path: '/v1/metadata', handle: metadata },
    { method: 'POST', path: '/v1/metadata', handle: metadata },
    { method: 'POST', path: '/v1/generate', handle: generate },
  ],
};
