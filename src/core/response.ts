import { type AnsweredQuestion, answersJson } from './answers.js';
import type { FittedRequest } from './fit.js';
import { JsonNumber, type JsonObject, type JsonValue } from './json/value.js';
import { argmax } from './probabilities.js';
import { floatText } from './python-numbers.js';

export interface Decision {
  readonly model: string;
  readonly questions: readonly AnsweredQuestion[];
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cut: FittedRequest['cut'];
  /** The function or bucket of each pass, for a model that has several. */
  readonly passes?: readonly string[];
}

const integer = (value: number): JsonNumber => new JsonNumber(String(value));

/** The fields that every interface gives. */
export function responseJson({ model, questions, inputTokens, outputTokens, cut }: Decision): JsonObject {
  const usage = new Map([
    ['input_tokens', integer(inputTokens)],
    ['output_tokens', integer(outputTokens)],
  ]);
  const response = new Map<string, JsonValue>([
    ['model', model],
    ['answers', answersJson(questions)],
    ['usage', usage],
  ]);
  if (cut) {
    usage.set('state_tokens', integer(cut.stateTokens)).set('state_tokens_used', integer(cut.stateTokensUsed));
    response.set('truncated', true);
  }
  return response;
}

/** What the command and the library give: also what answered, and a lone question's unrounded probabilities. */
export function resultJson(decision: Decision, servedBy: Readonly<Record<string, string>>): JsonObject {
  const result = responseJson(decision);
  const [only, second] = decision.questions;
  if (only && !second) {
    const unrounded = only.probabilities.map((probability) => new JsonNumber(floatText(probability)));
    result.set('option_keys', [...only.keys]).set('probabilities', unrounded);
    result.set('chosen', only.keys[argmax(only.probabilities)] as string);
  }
  const served = new Map<string, JsonValue>(Object.entries(servedBy));
  if (decision.passes) served.set('passes', [...decision.passes]);
  return result.set('served_by', served);
}
