import type { Backend, BackendOptions } from '../../backends/backend.js';
import { KevError } from '../../core/errors.js';
import { bucketEngines, largestPackageBytes } from '../common/bucket-programs.js';
import { EmbeddingFile } from '../common/embedding-file.js';
import type { Runner } from '../family.js';
import { openFastRunner } from './fast-runner.js';
import { type BucketPackage, type BucketProgram, readPrograms } from './programs.js';
import { withRowFallback } from './row-fallback.js';
import type { Settings } from './settings.js';

// Its gates use softplus, which the Neural Engine turns into 0 above 10.4 (coremltools issue 2687).
const NEURAL_ENGINE_NOTICE =
  'on the Neural Engine this model can give wrong probabilities, and was measured 24 times slower than on the GPU; leave --units out to use the GPU';

/** Without a fast graph, it checks the folder and loads no program: each is loaded by the first pass that needs it. */
export async function openRunner(
  { packages, embeddingsPath, settings }: { packages: BucketPackage[]; embeddingsPath: string; settings: Settings },
  backend: Backend,
  options: BackendOptions,
): Promise<Runner> {
  const found = await readPrograms(packages, settings);
  const fast = await openFastRunner(found, { settings, embeddingsPath }, backend, options);
  if (fast) return fast;
  const programs = runnable(found, backend, options.notify);
  if (['all', 'cpu-ne'].includes(backend.servedBy.units)) options.notify(NEURAL_ENGINE_NOTICE);

  const engineBytes = backend.memoryPerWeightByte * (await largestPackageBytes(programs));
  const engines = await bucketEngines(programs, engineBytes, backend, options);
  const embeddings = await EmbeddingFile.open(embeddingsPath, settings.vocabulary, settings.hiddenSize);
  const buckets = programs.map(({ bucket }) => bucket);
  return withRowFallback({ settings, buckets, embeddings, engines, backend }, options.notify);
}

function runnable(
  programs: BucketProgram[],
  { whyNoFunctions }: Backend,
  notify: BackendOptions['notify'],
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
