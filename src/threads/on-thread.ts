import { abortable, throwIfAborted } from '../core/abort.js';
import { WorkerClient } from './client.js';
import type { Methods, StartWorker } from './messages.js';

/** Makes a function that runs one method in a worker of its own. The worker's end stops the work and frees its memory. */
export function onThread<Api extends Methods>(script: URL, name: string, start?: StartWorker) {
  return async <Name extends keyof Api & string>(
    method: Name,
    argument: Parameters<Api[Name]>[0],
    signal: AbortSignal | undefined,
    onProgress?: (share: number) => void,
  ): Promise<Awaited<ReturnType<Api[Name]>>> => {
    throwIfAborted(signal);
    const worker = new WorkerClient<Api>(script, name, 'internal', start);
    worker.onProgress = onProgress;
    return await abortable(worker.call(method, argument), signal).finally(() => worker.terminate());
  };
}
