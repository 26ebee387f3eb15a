import { type Bucket, type HybridSettings, outputShape, tokensOf } from '../../core/hybrid/buckets.js';
import { type Pass, planPasses, windowOfBuckets } from '../../core/hybrid/passes.js';
import { PassTensors } from '../../core/hybrid/tensors.js';
import type { Scores } from '../../core/probabilities.js';
import type { EmbeddingFile } from '../../files/embedding-file.js';
import type { ProgramLoader } from '../program-loader.js';
import { type Runner, type RunStep, scoresIn } from '../runner.js';
import type { EnginePool } from './engine-pool.js';

export interface HybridParts {
  readonly settings: HybridSettings;
  readonly buckets: readonly Bucket[];
  readonly embeddings: EmbeddingFile;
  /** By the names of the buckets. */
  readonly engines: EnginePool;
  readonly loader: ProgramLoader;
}

interface PassStep extends RunStep, Pass {
  readonly state: Int32Array;
  readonly order: InOrder;
}

/** A pass may skip a question that needs a row of its own. The scores behind that one wait here for it. */
class InOrder {
  private readonly waiting = new Map<number, Scores>();
  private next = 0;

  release({ rows }: Pass, scores: readonly Scores[]): Scores[] {
    for (const [at, { index }] of rows.entries()) this.waiting.set(index, scores[at] as Scores);
    const ready: Scores[] = [];
    while (this.waiting.has(this.next)) ready.push(this.waiting.get(this.next++) as Scores);
    return ready;
  }
}

/** One pass a step: a fused function for many questions, or a row bucket for one. */
export function hybridRunner({ settings, buckets, embeddings, engines, loader }: HybridParts): Runner<PassStep> {
  const tensors = new PassTensors(settings, (ids, values) => embeddings.gather(ids, values));
  return {
    window: windowOfBuckets(buckets, settings.lane),
    servedBy: loader.servedBy,
    batchTokens: 0,
    plan({ state, rows }) {
      const order = new InOrder();
      return planPasses(rows, buckets, settings.lane).map((pass) => ({
        ...pass,
        pass: pass.bucket.name,
        tokens: tokensOf(pass.bucket),
        state,
        order,
      }));
    },
    async run(steps) {
      const results: Scores[][] = [];
      for (const step of steps) {
        const engine = await engines.get(step.bucket.name);
        const outputs = await engine.run(tensors.of(step.state, step));
        results.push(step.order.release(step, scoresIn(outputs, outputShape(step.bucket), step.rows, loader.place)));
      }
      return results;
    },
    async close() {
      await Promise.all([engines.close(), embeddings.close()]);
    },
  };
}
