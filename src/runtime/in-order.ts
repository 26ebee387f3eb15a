import { pMapIterable } from 'p-map';
import { abortable, onAbort, throwIfAborted } from '../core/abort.js';
import { sum } from '../core/probabilities.js';

/** Enough overlapping calls to fill the model's passes, and few enough to keep memory flat. */
export const IN_FLIGHT = 64;

/** Large items overlap less: the work on each takes many times its size. */
const CHARACTERS_IN_FLIGHT = 2 ** 21;
const VALUE_CHARACTERS = 4;

/** About as many characters as the item would take as JSON. It stops counting at `CHARACTERS_IN_FLIGHT`. */
export function weightOf(item: unknown): number {
  const values = [item];
  let weight = 0;
  while (values.length > 0 && weight < CHARACTERS_IN_FLIGHT) {
    const value = values.pop();
    if (typeof value === 'string') weight += value.length;
    for (const part of partsOf(value)) {
      weight += VALUE_CHARACTERS;
      if (weight >= CHARACTERS_IN_FLIGHT) break;
      values.push(part);
    }
  }
  return weight;
}

/** It runs no getter, which might throw. */
function partsOf(value: unknown): Iterable<unknown> {
  if (Array.isArray(value) || value instanceof Map) return value;
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return [];
  return Object.keys(value).flatMap((key) => [key, Object.getOwnPropertyDescriptor(value, key)?.value]);
}

/**
 * Works on several items at once and yields the results in the items' order, each as soon as it is ready, even while
 * the source is silent. It reads at most `ahead` items past the last result taken, and stops sooner if they are large.
 * When the reader leaves or `work` rejects, the signal that `work` was given aborts and the source is closed. If the
 * source throws, the results before that come first.
 */
export async function* inOrder<Item, Result>(
  source: Iterable<Item> | AsyncIterable<Item>,
  work: (item: Item, signal: AbortSignal) => Promise<Result>,
  { ahead = IN_FLIGHT, signal }: { ahead?: number; signal?: AbortSignal | undefined } = {},
): AsyncGenerator<Result, void, undefined> {
  throwIfAborted(signal);
  const stop = new AbortController();
  const stopListening = onAbort(signal, () => stop.abort(signal?.reason));
  const weights: number[] = [];
  let onRoom = (): void => undefined;

  async function* metered(): AsyncGenerator<Item> {
    for await (const item of source) {
      weights.push(weightOf(item));
      yield item;
      while (sum(weights) >= CHARACTERS_IN_FLIGHT) await new Promise<void>((resolve) => (onRoom = resolve));
      if (stop.signal.aborted) return;
    }
  }

  const results = pMapIterable(metered(), (item) => work(item, stop.signal), { concurrency: ahead })[
    Symbol.asyncIterator
  ]();
  try {
    for (;;) {
      const next = await abortable(results.next(), signal);
      if (next.done) return;
      weights.shift();
      onRoom();
      yield next.value as Result;
    }
  } finally {
    stopListening();
    stop.abort();
    weights.length = 0;
    onRoom();
    // Not awaited, since a source that has stalled cannot be interrupted.
    results.return?.().catch(() => undefined);
  }
}
