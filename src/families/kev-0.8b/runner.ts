import type { Backend } from '../../backends/backend.js';
import type { EnginePool } from '../../backends/engine-pool.js';
import { KevError } from '../../core/errors.js';
import type { EncodedQuestion } from '../../core/request.js';
import { formatCount, quote } from '../../core/wording.js';
import { type DelimitedRequest, fittedRows } from '../common/delimited.js';
import type { EmbeddingFile } from '../common/embedding-file.js';
import { fitRequest } from '../common/fit.js';
import { logitsIn } from '../common/outputs.js';
import type { Logits, Runner, Step } from '../family.js';
import { type Bucket, outputShape, tokensOf } from './buckets.js';
import { InOrder } from './in-order.js';
import { type BucketPass, planPasses, windowOfBuckets } from './passes.js';
import type { Settings } from './settings.js';
import { PassTensors } from './tensors.js';

interface Parts {
  readonly settings: Settings;
  readonly buckets: readonly Bucket[];
  readonly embeddings: EmbeddingFile;
  /** By the names of the buckets. */
  readonly engines: EnginePool;
  readonly backend: Backend;
}

interface PassStep extends Step, BucketPass {
  readonly state: Int32Array;
  readonly order: InOrder;
}

/** One pass a step: a fused function for many questions, or a row bucket for one. */
export function bucketRunner(parts: Parts): Runner<DelimitedRequest, PassStep> {
  const { settings, buckets, embeddings, engines, backend } = parts;
  const tensors = new PassTensors(settings, (ids, values) => embeddings.gather(ids, values));
  const window = windowOfBuckets(buckets, settings.lane);
  return {
    window,
    servedBy: backend.servedBy,
    batchTokens: 0,
    plan(request, fit) {
      const fitted = fitRequest(request, fit, window.options, (each) => checkFusedLength(each, window.questionTokens));
      const order = new InOrder();
      const passes = planPasses(fittedRows(request, fitted.stateTokensRead), buckets, settings.lane);
      const steps = passes.map((pass) => ({ ...pass, tokens: tokensOf(pass.bucket), state: request.state.ids, order }));
      return { ...fitted, steps, passes: passes.map(({ bucket }) => bucket.name) };
    },
    async run(steps) {
      const results: Logits[][] = [];
      for (const step of steps) {
        const engine = await engines.get(step.bucket.name);
        const outputs = await engine.run(tensors.of(step.state, step));
        results.push(
          step.order.release(step.rows, logitsIn(outputs, outputShape(step.bucket), step.rows, backend.hardware)),
        );
      }
      return results;
    },
    async close() {
      await Promise.all([engines.close(), embeddings.close()]);
    },
  };
}

/** With no row package, a question has a limit of its own. */
function checkFusedLength({ id, prompt: { tokens } }: EncodedQuestion, limit: number): void {
  if (tokens <= limit) return;
  throw new KevError(
    'branch_too_long',
    `question ${quote(id)} is ${formatCount(tokens)} tokens, over the ${limit} that the fused package takes; ` +
      "shorten its instructions or options, or use the model's row packages too",
    { details: { question: id, branch_tokens: tokens, max_tokens: limit } },
  );
}
