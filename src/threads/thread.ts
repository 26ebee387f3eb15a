import { type MessagePort, Worker, workerData } from 'node:worker_threads';
import { messageOf } from '../core/errors.js';
import type { Answer, Call, Transport, TransportListener } from './messages.js';

// Both ends of a worker thread. Before the process exits, a busy thread is parked between two turns of its event loop,
// where no native call is under way. The two ends share one cell that holds the thread's state.

const STARTING = 0;
const SERVING = 1;
const PARKED = 2;
const PARK = 'park';
/** Far above the longest native call. It matters only if the thread has died without a word. */
const PARKING_LIMIT_MS = 120_000;
const LEAN_HEAP = { maxYoungGenerationSizeMb: 6 };

const busyThreads = new Map<Worker, Int32Array>();

function parkBusyThreads(): void {
  for (const [worker, state] of busyThreads) {
    if (Atomics.compareExchange(state, 0, STARTING, PARKED) === SERVING) worker.postMessage(PARK);
  }
  for (const state of busyThreads.values()) Atomics.wait(state, 0, SERVING, PARKING_LIMIT_MS);
}

export function startThread(
  path: string,
  name: string,
  { onReply, onEnd }: TransportListener,
  isLean: boolean,
): Transport {
  const state = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  // The parent's flags are not for this script: --input-type, for one, stops a worker from starting.
  const worker = new Worker(path, { execArgv: [], name, workerData: state, resourceLimits: isLean ? LEAN_HEAP : {} });
  worker.on('message', onReply);
  worker.on('error', (error) => onEnd(messageOf(error)));
  worker.on('exit', (code) => onEnd(`exit code ${code}`));
  if (!process.listeners('exit').includes(parkBusyThreads)) process.on('exit', parkBusyThreads);
  return {
    send: (call) => worker.postMessage(call),
    setBusy(isBusy) {
      if (isBusy) {
        busyThreads.set(worker, state);
        worker.ref();
      } else {
        busyThreads.delete(worker);
        worker.unref();
      }
    },
    terminate: async () => void (await worker.terminate()),
  };
}

export function serveThread(port: MessagePort, answer: Answer): void {
  const state: Int32Array = workerData;
  const releaseParent = (): void => {
    Atomics.store(state, 0, PARKED);
    Atomics.notify(state, 0);
  };
  const park = (): void => {
    releaseParent();
    for (;;) Atomics.wait(state, 0, PARKED);
  };
  if (Atomics.compareExchange(state, 0, STARTING, SERVING) === PARKED) park();
  process.on('exit', releaseParent);
  port.on('message', async (call: Call | typeof PARK) => {
    if (call === PARK) return park();
    const reply = await answer(call);
    if (reply) port.postMessage(reply);
  });
}
