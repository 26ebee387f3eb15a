// Most of a small model's load goes on starting two threads and importing libraries in them. So, in the tests, a thread
// that has unloaded its model is kept, and the next load runs its script there anew. Any other thread really ends.
import { syncBuiltinESMExports } from 'node:module';
import threads from 'node:worker_threads';

const { Worker } = threads;
const HOST = new URL('host.mjs', import.meta.url);
const KEPT_PER_SCRIPT = 4;
const idle = new Map();

threads.Worker = function WarmWorker(script, { workerData, ...options } = {}) {
  if (typeof script !== 'string' || !/[\\/]dist[\\/].+\.js$/.test(script)) {
    return new Worker(script, { workerData, ...options });
  }
  if (!idle.has(script)) idle.set(script, []);
  const kept = idle.get(script);
  if (kept.length > 0) process.nextTick(() => process.emit('worker', worker));
  const worker = kept.pop() ?? new Worker(HOST, options);
  worker.ref();
  Worker.prototype.postMessage.call(worker, { script, workerData, env: { ...process.env } });

  let lastCall;
  worker.postMessage = (call, ...rest) => {
    lastCall = call;
    Worker.prototype.postMessage.call(worker, call, ...rest);
  };
  worker.terminate = async () => {
    if (lastCall?.method !== 'unload' || worker.threadId < 0 || kept.length >= KEPT_PER_SCRIPT) {
      return Worker.prototype.terminate.call(worker);
    }
    worker.emit('exit', 1);
    for (const event of ['message', 'error', 'exit']) worker.removeAllListeners(event);
    worker.terminate = async () => 1;
    worker.unref();
    kept.push(worker);
    return 1;
  };
  return worker;
};
threads.Worker.prototype = Worker.prototype;
syncBuiltinESMExports();
