import type { Tensors } from '../../core/tensor.js';
import { WorkerClient } from '../../threads/client.js';
import { SupervisedWorker } from '../../threads/supervised.js';
import { startGpuWorker, startLeanWorker } from '../../threads/transport.js';
import type { Engine } from '../engine.js';
import type { PortableOptions, PortableWorker } from './serve-programs.js';

// The main thread's side of the portable engine. A `script` is a worker that calls `servePrograms`.

const OWN_PROGRAMS = new URL('./worker.js', import.meta.url);

export function startLoaded(
  options: PortableOptions,
  checkRestart?: () => void,
  script = OWN_PROGRAMS,
): Promise<SupervisedWorker<PortableWorker>> {
  const onCpu = options.weights === 'packed' ? startLeanWorker : undefined;
  const start = options.onGpu ? startGpuWorker : onCpu;
  return SupervisedWorker.start({
    script,
    name: 'engine',
    deathCode: 'prediction_failed',
    options,
    start,
    checkRestart,
  });
}

/** Runs the package's own program. */
export async function openEngine(options: PortableOptions, checkRestart?: () => void): Promise<Engine> {
  const worker = await startLoaded(options, checkRestart);
  return {
    name: 'portable',
    units: 'cpu',
    ...worker.loaded,
    run: (inputs) => worker.call('run', inputs) as Promise<Tensors>,
    close: () => worker.close(),
  };
}

/** For one-time jobs, whose memory goes with their thread. */
export async function inOwnWorker<Result>(
  job: (worker: WorkerClient<PortableWorker>) => Promise<Result>,
  script = OWN_PROGRAMS,
): Promise<Result> {
  const worker = new WorkerClient<PortableWorker>(script, 'engine', 'load_failed');
  try {
    return await job(worker);
  } finally {
    await worker.terminate();
  }
}
