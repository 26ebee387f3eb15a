import { totalmem } from 'node:os';
import { KevError } from '../../core/errors.js';
import { EmbeddingFile } from '../../files/embedding-file.js';
import { readPackage } from '../../mlpackage/package.js';
import type { HybridFolder } from '../../store/hybrid-folder.js';
import { listPackage } from '../../store/package-tree.js';
import type { RunnerOptions } from '../open-runner.js';
import type { ProgramLoader } from '../program-loader.js';
import type { Runner } from '../runner.js';
import { EnginePool, poolCapacity } from './engine-pool.js';
import { type BucketProgram, readPrograms } from './programs.js';
import { hybridRunner } from './runner.js';

const NEURAL_ENGINE_NOTICE =
  'this model was measured 24 times slower on the Neural Engine than on the GPU; leave --units out to use the GPU';

/** Checks the folder, and loads no program: each is loaded by the first pass that needs it. */
export async function openHybridRunner(
  folder: HybridFolder,
  options: RunnerOptions,
  openLoader: () => Promise<ProgramLoader>,
): Promise<Runner> {
  const { settings } = folder;
  const found = await readPrograms(folder);
  const loader = await openLoader();
  const programs = runnable(found, loader, options.notify);
  if (loader.servedBy.units === 'cpu-ne') options.notify(NEURAL_ENGINE_NOTICE);

  const oneOfEach = new Map(programs.map(({ packagePath, functionName }) => [packagePath, functionName]));
  // A server should learn of a cut download when it starts, and not from some later request.
  if (!options.isOneShot) for (const [path, functionName] of oneOfEach) await readPackage(path, functionName);
  const engines = new EnginePool(await capacityFor([...oneOfEach.keys()], loader), async (name) => {
    const { packagePath, functionName } = programs.find(({ bucket }) => bucket.name === name) as BucketProgram;
    try {
      // Core ML's own words for a damaged package name no cause, and come only after a long compile.
      if (options.isOneShot && loader.servedBy.engine === 'coreml') await readPackage(packagePath, functionName);
      return await loader.load({ packagePath, functionName });
    } finally {
      options.onPhase('ready');
    }
  });
  const embeddings = await EmbeddingFile.open(folder.embeddingsPath, settings.vocabulary, settings.hiddenSize);
  return hybridRunner({ settings, buckets: programs.map(({ bucket }) => bucket), embeddings, engines, loader });
}

function runnable(
  programs: BucketProgram[],
  { whyNoFunctions }: ProgramLoader,
  notify: RunnerOptions['notify'],
): BucketProgram[] {
  const rows = programs.filter(({ bucket }) => bucket.kind === 'row');
  if (!whyNoFunctions || rows.length === programs.length) return programs;
  if (rows.length === 0) {
    throw new KevError(
      'engine_unavailable',
      `the fused package cannot run, because ${whyNoFunctions}; use the model's row packages too, or --engine portable`,
    );
  }
  notify(`each question takes a slower pass of its own: the fused package cannot run, because ${whyNoFunctions}`);
  return rows;
}

async function capacityFor(packagePaths: readonly string[], loader: ProgramLoader): Promise<number> {
  const trees = await Promise.all(packagePaths.map(listPackage));
  const largest = Math.max(...trees.map(({ files }) => files.reduce((total, file) => total + file.size, 0)));
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return poolCapacity(largest * loader.memoryPerWeightByte, memory);
}
