import { onAbort, throwIfAborted } from '../core/abort.js';

/** Enough overlapping calls to fill the model's passes, and few enough to keep memory flat. */
export const IN_FLIGHT = 64;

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
 * the source is silent. It reads at most `ahead` items past the last result taken. When the reader leaves or `work`
 * rejects, the signal that `work` was given aborts and the source is closed. If the source throws, the results before
 * that come first.
 */
export async function* inOrder<Item, Result>(
  source: Iterable<Item> | AsyncIterable<Item>,
  work: (item: Item, signal: AbortSignal) => Promise<Result>,
  { ahead = IN_FLIGHT, signal }: { ahead?: number; signal?: AbortSignal | undefined } = {},
): AsyncGenerator<Result, void, undefined> {
  throwIfAborted(signal);
  const pending: Promise<Result>[] = [];
  const [news, room] = [new Bell(), new Bell()];
  const stop = new AbortController();
  let isReading = true;
  let isWaitingForRoom = false;

  async function read(): Promise<void> {
    for await (const item of source) {
      if (stop.signal.aborted) return;
      const result = work(item, stop.signal);
      result.catch(() => undefined);
      pending.push(result);
      news.ring();
      isWaitingForRoom = true;
      while (pending.length >= ahead && !stop.signal.aborted) await room.wait();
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
      const result = await (pending[0] as Promise<Result>);
      pending.shift();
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
