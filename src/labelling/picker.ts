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

/** The start of a key, which a taught file stores for each text that it has seen. */
export function shortKey(key: string): number {
  return Number.parseInt(key.slice(0, 8), 16);
}

/** The first few different texts in the order of offering, out of any number that pass by. */
export class Sample<Item> {
  private kept = new Map<string, Item>();

  /** `seen` has the short keys of texts to leave out. */
  constructor(
    private readonly size: number,
    private readonly seen: ReadonlySet<number> = new Set(),
  ) {}

  add(state: JsonValue, item: Item): void {
    const key = keyOf(state);
    if (!this.kept.has(key) && !this.seen.has(shortKey(key))) this.kept.set(key, item);
    if (this.kept.size >= 2 * this.size) this.kept = new Map(this.first());
  }

  items(): Item[] {
    return this.first().map(([, item]) => item);
  }

  private first(): [string, Item][] {
    return [...this.kept].sort(([a], [b]) => (a < b ? -1 : 1)).slice(0, this.size);
  }
}
