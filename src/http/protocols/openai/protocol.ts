import type { AnsweredQuestion } from '../../../core/answers.js';
import { argmax } from '../../../core/probabilities.js';
import type { RequestIssue } from '../../../core/request-schema.js';
import { type Decision, namesWith } from '../../../core/response.js';
import { anyWarnings } from '../../../core/warnings.js';
import { fieldName } from '../../../core/wording.js';
import type { Exchange } from '../../exchange.js';
import type { Failure } from '../../failure.js';
import type { Protocol, WholeReply } from '../../protocol.js';
import { adapterStatus, answerRows, dataReply, openUploadOf } from '../../rows/adapter.js';
import { confidenceOf, headlineOf, probabilitiesOf } from '../../rows/answers.js';
import type { Data } from '../../rows/json.js';
import type { Echo, OpenAiCall } from './request.js';

function decide(exchange: Exchange): Promise<WholeReply> {
  exchange.replyHeaders['x-request-id'] = exchange.id;
  return answerRows(exchange, {
    protocol: openAi.name,
    read: async () => exchange.service.decoding.call('readOpenAi', await openUploadOf(exchange), exchange.signal),
    write: (job, [decision]) => decisionReply(job, decision as Decision),
  });
}

function decisionReply({ model, echoes }: OpenAiCall, decision: Decision): WholeReply {
  const { questions, inputTokens, outputTokens, isInputOver, isOutputOver, cut } = decision;
  return dataReply({
    model,
    answers: questions.map((question, index) => answerJson(question, echoes[index] as Echo)),
    usage: {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: inputTokens + outputTokens,
      lower_bounds: namesWith({
        input_tokens: isInputOver,
        output_tokens: isOutputOver,
        total_tokens: isInputOver || isOutputOver,
      }),
    },
    truncated: cut && true,
    warnings: anyWarnings([decision]),
  });
}

function answerJson(question: AnsweredQuestion, { name, options }: Echo): Data {
  const { type, isTaught, needsReview, evidence } = question;
  const marks = {
    taught: isTaught || undefined,
    review: needsReview || undefined,
    evidence: evidence && { ...evidence },
  };
  if (type === 'noul') return { type: 'predicate', name, probability: headlineOf(question), ...marks };
  const probabilities = probabilitiesOf(question).map((probability, place) =>
    type === 'choice' ? { value: options[place], probability } : { value: place, label: options[place], probability },
  );
  const headline = type === 'choice' ? options[argmax(question.probabilities)] : headlineOf(question);
  return { type, name, [type]: headline, confidence: confidenceOf(question), probabilities, ...marks };
}

function errorReply(failure: Failure): WholeReply {
  const { status, message, details } = failure;
  const path = (details.issues as RequestIssue[] | undefined)?.[0]?.path ?? [];
  const error = {
    message,
    type: status >= 500 ? 'server_error' : 'invalid_request_error',
    param: path.length > 0 ? fieldName(path) : null,
    code: status === 401 ? 'invalid_api_key' : failure.code,
  };
  return dataReply({ error }, adapterStatus(failure));
}

/** OpenAI's Decisions API. */
export const openAi: Protocol = {
  name: 'openai',
  prefixes: ['/v1/decisions'],
  errorReply,
  routes: [{ method: 'POST', path: '/v1/decisions', handle: decide }],
};
