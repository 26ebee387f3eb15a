import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import { outsideAsar } from '../core/asar.js';
import { startProcess } from './child-process.js';
import type { StartWorker, Transport, TransportListener } from './messages.js';
import { hasOtherOnnxruntime } from './other-onnxruntime.js';
import { startThread } from './thread.js';

export function startWorker(
  script: URL,
  name: string,
  listener: TransportListener,
  kind?: 'lean' | 'passing',
): Transport {
  const path = prepared(script);
  if (canStartNode() && (kind === 'passing' || needsProcess())) return startProcess(path, listener);
  return startThread(path, name, listener, kind !== undefined);
}

/** In its own process, a driver's crash ends only this worker, and its chatter on stderr can be dropped. */
export const startGpuWorker: StartWorker = (script, name, listener) =>
  canStartNode() ? startProcess(prepared(script), listener, 'ignore') : startWorker(script, name, listener);

/** For a worker that stays: a small nursery saves some 40 MB, and costs about 0.1 s of loading. */
export const startLeanWorker: StartWorker = (script, name, listener) => startWorker(script, name, listener, 'lean');

/** For a worker that soon ends: malloc would keep hundreds of megabytes that a thread has freed. */
export const startPassingWorker: StartWorker = (script, name, listener) =>
  startWorker(script, name, listener, 'passing');

function prepared(script: URL): string {
  // onnxruntime reads this from the real environment, which a worker thread cannot change.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  return outsideAsar(fileURLToPath(script), existsSync);
}

/**
 * onnxruntime aborts the whole process when its thread is stopped in the middle of a native call. The main thread
 * hears of its exit in time to prevent that. A caller's own worker can be terminated with no warning, and its threads
 * with it. Nor can our onnxruntime share a process with another version.
 */
function needsProcess(): boolean {
  return !isMainThread || hasOtherOnnxruntime();
}

/** The executable of an Electron app or of a single-file app may start that app again, and not Node. */
function canStartNode(): boolean {
  return !(process.versions.electron || 'pkg' in process || process.getBuiltinModule('node:sea')?.isSea());
}
