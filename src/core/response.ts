import { type AnsweredQuestion, answersJson } from './answers.js';
import { JsonNumber, type JsonObject, type JsonValue } from './json/value.js';
import { argmax, sum } from './probabilities.js';
import { floatText } from './python-numbers.js';
import { warningsOf } from './warnings.js';

export interface Decision {
  readonly model: string;
  readonly questions: readonly AnsweredQuestion[];
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** Before any cut. */
  readonly stateTokens: number;
  /** Counting stopped early, so there are more tokens. */
  readonly isInputOver?: boolean | undefined;
  readonly isOutputOver?: boolean | undefined;
  readonly isStateOver?: boolean | undefined;
  /** Present when any question lost state: the least that one read. */
  readonly cut?: { readonly stateTokensUsed: number } | undefined;
  /** The program of each pass, for a model that loads its programs as they are needed. */
  readonly passes?: readonly string[] | undefined;
  readonly modelMs: number;
  readonly warnings: readonly string[];
}

export const integer = (value: number): JsonNumber => new JsonNumber(String(value));

/** The names whose flags are set, if any is. */
export function namesWith(flags: Readonly<Record<string, boolean | undefined>>): string[] | undefined {
  const names = Object.keys(flags).filter((name) => flags[name]);
  return names.length > 0 ? names : undefined;
}

/** Decisions about one state, as one. */
export function merged(decisions: readonly Decision[]): Decision {
  const cuts = decisions.flatMap(({ cut }) => cut ?? []).sort((a, b) => a.stateTokensUsed - b.stateTokensUsed);
  return {
    ...(decisions[0] as Decision),
    questions: decisions.flatMap((each) => each.questions),
    inputTokens: sum(decisions.map((each) => each.inputTokens)),
    outputTokens: sum(decisions.map((each) => each.outputTokens)),
    isInputOver: decisions.some((each) => each.isInputOver),
    isOutputOver: decisions.some((each) => each.isOutputOver),
    modelMs: sum(decisions.map((each) => each.modelMs)),
    cut: cuts[0],
    warnings: warningsOf(decisions),
    passes: decisions.flatMap((each) => each.passes ?? []),
  };
}

/** The fields that every interface gives. */
export function responseJson(decision: Decision): JsonObject {
  const { model, questions, inputTokens, outputTokens, stateTokens, cut, warnings } = decision;
  const usage = new Map<string, JsonValue>([
    ['input_tokens', integer(inputTokens)],
    ['output_tokens', integer(outputTokens)],
  ]);
  const response = new Map<string, JsonValue>([
    ['model', model],
    ['answers', answersJson(questions)],
    ['usage', usage],
  ]);
  if (cut) {
    usage.set('state_tokens', integer(stateTokens)).set('state_tokens_used', integer(cut.stateTokensUsed));
    response.set('truncated', true);
  }
  const bounds = namesWith({
    input_tokens: decision.isInputOver,
    output_tokens: decision.isOutputOver,
    state_tokens: decision.isStateOver,
  });
  if (bounds) usage.set('lower_bounds', bounds);
  if (warnings.length > 0) response.set('warnings', [...warnings]);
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
