import { JsonNumber, type JsonObject, type JsonValue } from '../../../core/json/value.js';
import { type Decision, integer, responseJson } from '../../../core/response.js';
import type { ServedModel } from '../../served-model.js';

export const milliseconds = (ms: number): JsonNumber => new JsonNumber(ms.toFixed(1));

/** For fixed names only: an object would reorder a user's. */
export const fields = (values: Record<string, JsonValue>): JsonObject => new Map(Object.entries(values));

/** Kev's reply. A server that cuts long states says in every reply whether it did. */
export function decisionBody(decision: Decision, { overflow }: ServedModel): JsonObject {
  const body = responseJson(decision);
  if (overflow === 'truncate' && !decision.cut) {
    const tokens = integer(decision.stateTokens);
    (body.get('usage') as JsonObject).set('state_tokens', tokens).set('state_tokens_used', tokens);
    body.set('truncated', false);
  }
  return body.set('latency_ms', milliseconds(decision.modelMs));
}

/** Kev's reply has no field for them. Counts keep the header short, however many questions there are. */
export function passesHeader({ passes = [] }: Decision): Record<string, string> {
  const counts = [...new Set(passes)].map((name) => `${name}=${passes.filter((pass) => pass === name).length}`);
  return counts.length > 0 ? { 'x-kev-passes': counts.join(', ') } : {};
}
