import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import { outsideAsar } from '../core/asar.js';
import { startProcess } from './child-process.js';
import type { StartWorker, Transport, TransportListener } from './messages.js';
import { startThread } from './thread.js';

/**
 * onnxruntime aborts the whole process when its thread is stopped in the middle of a native call. The main thread
 * hears of its exit in time to prevent that. A caller's own worker can be terminated with no warning, and its threads
 * with it, so there the work goes to a child process. A packaged Electron app may be unable to start Node.
 */
export function startWorker(script: URL, name: string, listener: TransportListener, isLean = false): Transport {
  // onnxruntime reads this from the real environment, which a worker thread cannot change.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const path = outsideAsar(fileURLToPath(script), existsSync);
  return isMainThread || process.versions.electron
    ? startThread(path, name, listener, isLean)
    : startProcess(path, listener);
}

/** For a worker that stays: a small nursery saves some 40 MB, and costs about 0.1 s of loading. */
export const startLeanWorker: StartWorker = (script, name, listener) => startWorker(script, name, listener, true);
