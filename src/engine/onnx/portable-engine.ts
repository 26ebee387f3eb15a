import type { Tensors } from '../../core/tensor.js';
import { WorkerClient } from '../../threads/client.js';
import { SupervisedWorker } from '../../threads/supervised.js';
import { startLeanWorker } from '../../threads/transport.js';
import type { Decoder } from '../decoder.js';
import type { Engine } from '../engine.js';
import type { Verdict } from './examine.js';
import type { PortableOptions, PortableWorker, QuantizeJob } from './worker.js';

// The main thread's side of the portable engine. onnxruntime blocks its thread, so all of its work is in worker.ts.

export type { PortableOptions, Verdict };

const WORKER = {
  script: new URL('./worker.js', import.meta.url),
  name: 'engine',
  deathCode: 'prediction_failed',
} as const;

function startLoaded(options: PortableOptions): Promise<SupervisedWorker<PortableWorker>> {
  return SupervisedWorker.start({
    ...WORKER,
    options,
    start: options.weights === 'packed' ? startLeanWorker : undefined,
  });
}

/** Runs the package's own program. */
export async function openEngine(options: PortableOptions): Promise<Engine> {
  const worker = await startLoaded(options);
  return {
    name: 'portable',
    units: 'cpu',
    description: worker.loaded.description,
    run: async (inputs) => (await worker.call('runBatch', [inputs]))[0] as Tensors,
    runBatch: (batch) => worker.call('runBatch', batch),
    close: () => worker.close(),
  };
}

/** Runs the fast graph of a package whose verdict allows it. */
export async function openDecoder(options: PortableOptions): Promise<Decoder> {
  const worker = await startLoaded(options);
  return {
    passTokens: worker.loaded.passTokens,
    run: (jobs) => worker.call('decode', jobs),
    close: () => worker.close(),
  };
}

export function examinePackage(packagePath: string): Promise<Verdict> {
  return inOwnWorker((worker) => worker.call('examine', packagePath));
}

export function quantizePackage(job: QuantizeJob): Promise<void> {
  return inOwnWorker((worker) => worker.call('quantize', job));
}

/** For one-time jobs, whose memory goes with their thread. */
async function inOwnWorker<Result>(job: (worker: WorkerClient<PortableWorker>) => Promise<Result>): Promise<Result> {
  const worker = new WorkerClient<PortableWorker>(WORKER.script, WORKER.name, 'load_failed');
  try {
    return await job(worker);
  } finally {
    await worker.terminate();
  }
}
