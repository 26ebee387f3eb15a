import { openBackend } from '../../backends/index.js';
import { bertNetwork, readSettings } from '../../embedders/bert/folder.js';
import { leastCosine, PROBES, portableVectors } from '../../embedders/checked.js';
import { PooledEmbedder } from '../../embedders/pooled-embedder.js';
import { threadCount } from '../../threads/cores.js';
import type { Measurement, Target } from './measurement.js';

/** Loads an embedder twice, first into an empty cache. Its error is 1 less the cosine to the portable engine's fp32 vectors. */
export async function measureEncoder({ modelDir: folder, cacheDir, engine, units }: Target): Promise<Measurement> {
  const network = bertNetwork('the embedder', { folder, settings: await readSettings(folder), cacheDir }, true);
  const notices: string[] = [];
  const options = {
    ...{ units, cacheDir, precision: undefined, graph: undefined, threads: threadCount(undefined), isOneShot: false },
    ...{ signal: new AbortController().signal, onPhase: () => undefined, notify: notices.push.bind(notices) },
  };
  async function load() {
    const start = performance.now();
    const embedder = await PooledEmbedder.open(network, await openBackend(engine, options));
    try {
      const [loadMs, vectors] = [Math.round(performance.now() - start), await embedder.embed(PROBES)];
      const before = performance.now();
      await embedder.embed(PROBES.slice(0, 1));
      return { loadMs, vectors, latencyMs: performance.now() - before, isUnpadded: embedder.engine.isUnpadded };
    } finally {
      await embedder.close();
    }
  }
  const [cold, warm, wanted] = [await load(), await load(), await portableVectors(network, options)];
  if (wanted.length === 0) notices.push('with no portable engine to compare with, an embedder is only loaded and run');
  return {
    units,
    max_error: 1 - Math.min(...[cold, warm].map(({ vectors }) => leastCosine(vectors, wanted))),
    cold_load_ms: cold.loadMs,
    warm_load_ms: warm.loadMs,
    latency_ms: Math.round(warm.latencyMs * 100) / 100,
    graph: warm.isUnpadded ? 'unpadded' : undefined,
    notices,
  };
}
