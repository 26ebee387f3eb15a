import { parentPort } from 'node:worker_threads';
import { asKevError } from '../core/errors.js';
import type { Call, Methods, Reply } from './messages.js';

/** Makes this worker answer a WorkerClient. */
export function serve(methods: Methods): void {
  const running = new Map<number, AbortController>();

  async function answer(id: number, method: string, argument: unknown): Promise<Reply> {
    const controller = new AbortController();
    running.set(id, controller);
    try {
      return { id, result: await methods[method]?.(argument as never, controller.signal) };
    } catch (error) {
      const { code, message, details } = asKevError(error);
      return { id, error: { code, message, details } };
    } finally {
      running.delete(id);
    }
  }

  parentPort?.on('message', async (call: Call) => {
    if (call.method === undefined) running.get(call.id)?.abort();
    else parentPort?.postMessage(await answer(call.id, call.method, call.argument));
  });
}
