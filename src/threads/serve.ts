import { parentPort } from 'node:worker_threads';
import { asKevError } from '../core/errors.js';
import { serveProcess } from './child-process.js';
import type { Answer, Methods, Reply } from './messages.js';
import { serveThread } from './thread.js';

/** Makes this worker answer a WorkerClient. */
export function serve(methods: Methods): void {
  if (parentPort) serveThread(parentPort, answerWith(methods));
  else serveProcess(answerWith(methods));
}

export function answerWith(methods: Methods): Answer {
  const running = new Map<number, AbortController>();

  async function run(id: number, method: string, argument: unknown): Promise<Reply> {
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

  return async (call) =>
    call.method === undefined ? void running.get(call.id)?.abort() : run(call.id, call.method, call.argument);
}

export function reportProgress(share: number): void {
  if (parentPort) parentPort.postMessage({ share });
  else process.send?.({ share });
}
