import { createHash } from 'node:crypto';
import type { JsonValue } from '../core/json/value.js';
import { render } from '../core/render.js';

/**
 * Equal for copies of a text, which often differ in case and spacing alone. Rows are offered in the order of their keys.
 * That order is as good as random, and is the same in every sitting and in every export of an inbox.
 */
export function keyOf(state: JsonValue): string {
  return createHash('sha256')
    .update(render(state).toLowerCase().replace(/\s+/g, ' ').trim())
    .digest('hex')
    .slice(0, 16);
}
