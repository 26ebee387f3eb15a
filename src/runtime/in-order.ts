import { onAbort, throwIfAborted } from '../core/abort.js';

/** Enough overlapping calls to fill the model's passes, and few enough to keep memory flat. */
export const IN_FLIGHT = 64;

/** Large items overlap less: the work on each takes many times its size. */
export const CHARACTERS_IN_FLIGHT = 2 ** 21;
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

/** Lets one side sleep until the other has news. */
export class Bell {
  private wake: (() => void) | undefined;

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  ring(): void {
    this.wake?.();
  }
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
  const pending: { readonly result: Promise<Result>; readonly weight: number }[] = [];
  let weightPending = 0;
  const isFull = (): boolean => pending.length >= ahead || weightPending >= CHARACTERS_IN_FLIGHT;
  const [news, room] = [new Bell(), new Bell()];
  const stop = new AbortController();
  let isReading = true;
  let isWaitingForRoom = false;

  async function read(): Promise<void> {
    for await (const item of source) {
      if (stop.signal.aborted) return;
      const weight = weightOf(item);
      const result = work(item, stop.signal);
      result.catch(() => undefined);
      pending.push({ result, weight });
      weightPending += weight;
      news.ring();
      isWaitingForRoom = true;
      while (isFull() && !stop.signal.aborted) await room.wait();
      isWaitingForRoom = false;
      if (stop.signal.aborted) return;
    }
  }

  const stopListening = onAbort(signal, () => {
    stop.abort(signal?.reason);
    news.ring();
    room.ring();
  });
  const reading = read().finally(() => {
    isReading = false;
    news.ring();
  });
  const readingSettled = reading.catch(() => undefined);
  try {
    while (isReading || pending.length > 0) {
      throwIfAborted(signal);
      if (pending.length === 0) {
        await news.wait();
        continue;
      }
      const result = await (pending[0]?.result as Promise<Result>);
      weightPending -= pending.shift()?.weight ?? 0;
      room.ring();
      yield result;
    }
    throwIfAborted(signal);
    await reading;
  } finally {
    stopListening();
    stop.abort();
    room.ring();
    // A source that is busy cannot be interrupted. It is closed when it gives its next item.
    if (isWaitingForRoom) await readingSettled;
  }
}
