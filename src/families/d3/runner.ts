import type { Backend } from '../../backends/backend.js';
import type { EnginePool } from '../../backends/engine-pool.js';
import type { TensorSpec, Tensors } from '../../core/tensor.js';
import { EmbeddedInputs } from '../common/embedded-inputs.js';
import type { EmbeddingFile } from '../common/embedding-file.js';
import { Rope } from '../common/rope.js';
import type { Logits, Runner, Step } from '../family.js';
import type { ChatRequest } from './encoding.js';
import type { Readout } from './readout.js';
import { fitRows, idsOf, lengthOf, type Row } from './rows.js';
import type { Settings } from './settings.js';

export interface Bucket {
  readonly name: string;
  readonly tokens: number;
  readonly inputs: readonly TensorSpec[];
}

interface Parts {
  readonly settings: Settings;
  /** The smallest first. */
  readonly buckets: readonly Bucket[];
  readonly embeddings: EmbeddingFile;
  readonly readout: Readout;
  /** By the names of the buckets. */
  readonly engines: EnginePool;
  readonly backend: Backend;
}

interface Pass extends Step {
  readonly row: Row;
  readonly bucket: Bucket;
}

/** One pass a question, in the smallest bucket that holds its row. */
export function rowRunner(parts: Parts): Runner<ChatRequest, Pass> {
  const { settings, buckets, embeddings, readout, engines, backend } = parts;
  const window = { tokens: (buckets.at(-1) as Bucket).tokens, options: settings.codes.length };
  const inputs = new EmbeddedInputs<Bucket>(
    (bucket) => bucket.inputs,
    (ids, values) => embeddings.gather(ids, values),
    new Rope(settings),
  );

  function tensorsOf({ row, bucket }: Pass): Tensors {
    const length = lengthOf(row);
    const ids = idsOf(row, bucket.tokens, settings.padId);
    const positions = ids.map((_, at) => Math.min(at, length - 1));
    const { tensors, mark } = inputs.fill(bucket, ids, positions);
    mark('key_valid', 0, length);
    mark('last_onehot', length - 1);
    return tensors;
  }

  return {
    window,
    servedBy: backend.servedBy,
    batchTokens: 0,
    plan(request, fit) {
      const { rows, ...fitted } = fitRows(request, fit, window.options);
      const steps = rows.map((row) => {
        const bucket = buckets.find(({ tokens }) => tokens >= lengthOf(row)) as Bucket;
        return { row, bucket, tokens: bucket.tokens };
      });
      return { ...fitted, steps, passes: steps.map(({ bucket }) => bucket.name) };
    },
    async run(steps) {
      const results: Logits[][] = [];
      for (const step of steps) {
        const engine = await engines.get(step.bucket.name);
        results.push([readout.logits(await engine.run(tensorsOf(step)), step.row.options, backend.hardware)]);
      }
      return results;
    },
    async close() {
      await Promise.all([engines.close(), embeddings.close()]);
    },
  };
}
