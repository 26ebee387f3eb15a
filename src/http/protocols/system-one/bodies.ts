import { JsonNumber, type JsonObject, type JsonValue } from '../../../core/json/value.js';
import { sum } from '../../../core/probabilities.js';
import { responseJson } from '../../../core/response.js';
import type { ServedDecision, ServedModel } from '../../served-model.js';

export const integer = (value: number): JsonNumber => new JsonNumber(String(value));
export const milliseconds = (ms: number): JsonNumber => new JsonNumber(ms.toFixed(1));

/** For fixed names only: an object would reorder a user's. */
export const fields = (values: Record<string, JsonValue>): JsonObject => new Map(Object.entries(values));

/** Kev's reply. A server that cuts long states says in every reply whether it did. */
export function decisionBody(decision: ServedDecision, { overflow }: ServedModel): JsonObject {
  const body = responseJson(decision);
  if (overflow === 'truncate' && !decision.cut) {
    const tokens = integer(decision.stateTokens);
    (body.get('usage') as JsonObject).set('state_tokens', tokens).set('state_tokens_used', tokens);
    body.set('truncated', false);
  }
  return body.set('latency_ms', milliseconds(decision.modelMs));
}

/** Passes over one state, as one decision. */
export function merged(passes: readonly ServedDecision[]): ServedDecision {
  const cuts = passes.flatMap(({ cut }) => cut ?? []).sort((a, b) => a.stateTokensUsed - b.stateTokensUsed);
  return {
    ...(passes[0] as ServedDecision),
    questions: passes.flatMap((pass) => pass.questions),
    inputTokens: sum(passes.map((pass) => pass.inputTokens)),
    outputTokens: sum(passes.map((pass) => pass.outputTokens)),
    modelMs: sum(passes.map((pass) => pass.modelMs)),
    cut: cuts[0],
    passes: passes.flatMap((each) => each.passes ?? []),
  };
}

/** Kev's reply has no field for them. Counts keep the header short, however many questions there are. */
export function passesHeader({ passes = [] }: ServedDecision): Record<string, string> {
  const counts = [...new Set(passes)].map((name) => `${name}=${passes.filter((pass) => pass === name).length}`);
  return counts.length > 0 ? { 'x-kev-passes': counts.join(', ') } : {};
}
