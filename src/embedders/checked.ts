import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Backend, BackendOptions } from '../backends/backend.js';
import { openBackend } from '../backends/index.js';
import { asKevError, KevError } from '../core/errors.js';
import { ensureEntry } from '../store/cache-entry.js';
import { packageFingerprint } from '../store/fingerprint.js';
import { type Network, PooledEmbedder } from './pooled-embedder.js';
import type { Embedding } from './types.js';
import { dot } from './vectors.js';

/** How far under 1 the cosine to the portable engine's vector may be. */
export const VECTOR_TOLERANCE = 0.005;
/** Short texts that share a pass, and a long one that fills a row. */
export const PROBES = [
  'I was charged twice.',
  'Das Paket kam nie an. 荷物が届きません。',
  'The parcel left the depot on Monday, but nobody has seen it since. '.repeat(36),
];

/** In fp16, some of Apple's devices give results that are finite and wrong. So Core ML's first vectors are checked. */
export async function openChecked(
  network: Network,
  backend: Backend,
  options: BackendOptions,
): Promise<PooledEmbedder> {
  const embedder = await PooledEmbedder.open(network, backend);
  if (backend.servedBy.engine !== 'coreml') return embedder;
  try {
    const key = `${await packageFingerprint(network.program, options.cacheDir, options.signal)}${backend.hardware}`;
    // Only a pass leaves this entry, so a model that failed is checked again at every start.
    const path = join(options.cacheDir, 'verdicts', 'v1', `${createHash('sha256').update(key).digest('hex')}-vectors`);
    const build = async (): Promise<void> => {
      options.onPhase('checking');
      const [found, wanted] = [await embedder.embed(PROBES), await portableVectors(network, options)];
      if (leastCosine(found, wanted) >= 1 - VECTOR_TOLERANCE) return;
      const problem = `${backend.hardware} gave ${network.id} other vectors than the portable engine does`;
      throw new KevError('invalid_output', `${problem}; try other --units, or --engine portable`);
    };
    await ensureEntry({ path, build, signal: options.signal });
    return embedder;
  } catch (error) {
    await embedder.close();
    throw error;
  }
}

export function leastCosine(found: readonly Embedding[], wanted: readonly Embedding[]): number {
  return Math.min(
    1,
    ...wanted.map(({ vector }, at) => dot(vector, (found[at] as Embedding).vector) / dot(vector, vector)),
  );
}

/** By the package's own program. None on an Intel Mac, which has no portable engine. */
export async function portableVectors(network: Network, given: BackendOptions): Promise<Embedding[]> {
  const options = { ...given, units: 'cpu', precision: 'fp32', graph: 'faithful', onPhase: () => undefined } as const;
  try {
    const reference = await PooledEmbedder.open(network, await openBackend('portable', options));
    return await reference.embed(PROBES).finally(() => reference.close());
  } catch (error) {
    if (asKevError(error).code === 'engine_unavailable') return [];
    throw error;
  }
}
