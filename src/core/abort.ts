import { KevError } from './errors.js';

export function aborted(signal: AbortSignal): KevError {
  return new KevError('aborted', 'the call was aborted by its signal', { cause: signal.reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw aborted(signal);
}

/** Rejects as soon as `signal` aborts. Work that cannot be interrupted goes on, and its result is given to `discard`. */
export function abortable<Result>(
  work: Promise<Result>,
  signal: AbortSignal | undefined,
  discard?: (result: Result) => unknown,
): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(aborted(signal)));
    noteWork(signal, work);
    work
      .finally(stopListening)
      .then((result) => {
        if (!signal.aborted) return resolve(result);
        reject(aborted(signal));
        return discard?.(result);
      })
      .catch(reject);
  });
}

const unfinished = new WeakMap<AbortSignal, Set<Promise<unknown>>>();

function noteWork(signal: AbortSignal, work: Promise<unknown>): void {
  const all = unfinished.get(signal) ?? new Set();
  const forget = (): boolean => all.delete(work);
  unfinished.set(signal, all.add(work));
  work.then(forget, forget);
}

/** Resolves when the work that was made `abortable` by `signal` has really ended. */
export async function workEnded(signal: AbortSignal): Promise<void> {
  await Promise.allSettled(unfinished.get(signal) ?? []);
}

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `listener` once `signal` has aborted. Many calls may share a signal without Node's warning at 11 listeners. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (!signal || signal.aborted) return () => undefined;
  const waiting = listeners.get(signal) ?? new Set();
  if (!listeners.has(signal)) {
    listeners.set(signal, waiting);
    signal.addEventListener('abort', () => {
      for (const each of waiting) each();
    });
  }
  waiting.add(listener);
  return () => waiting.delete(listener);
}

/** As `Promise.all`, but even a failure waits for the rest, so that nothing is left running. */
export async function allFinished<Result>(work: readonly Promise<Result>[]): Promise<Result[]> {
  if (work.length > 1) await Promise.allSettled(work);
  return Promise.all(work);
}
