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
  /** Those that hold the row, the smallest first. */
  readonly buckets: readonly Bucket[];
  /** Hears which of them ran. */
  onRun(bucket: Bucket): void;
}

/** One pass a question, in the smallest bucket that holds its row. A load takes seconds, so a larger one may stand in. */
export function rowRunner(parts: Parts): Runner<ChatRequest, Pass> {
  const { settings, buckets, embeddings, readout, engines, backend } = parts;
  const window = { tokens: (buckets.at(-1) as Bucket).tokens, options: settings.codes.length };
  const inputs = new EmbeddedInputs<Bucket>(
    (bucket) => bucket.inputs,
    (ids, values) => embeddings.gather(ids, values),
    new Rope(settings),
  );

  function tensorsOf(row: Row, bucket: Bucket): Tensors {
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
      const passes: string[] = [];
      const steps = rows.map((row, at): Pass => {
        const fitting = buckets.filter(({ tokens }) => tokens >= lengthOf(row));
        const onRun = ({ name }: Bucket): void => {
          passes[at] = name;
        };
        const smallest = fitting[0] as Bucket;
        onRun(smallest);
        return { row, buckets: fitting, tokens: smallest.tokens, onRun };
      });
      return { ...fitted, steps, passes };
    },
    async run(steps) {
      const results: Logits[][] = [];
      for (const { row, buckets, onRun } of steps) {
        const chosen = engines.choose(buckets.map(({ name }) => name));
        const bucket = buckets.find(({ name }) => name === chosen) as Bucket;
        onRun(bucket);
        const engine = await engines.get(chosen);
        results.push([readout.logits(await engine.run(tensorsOf(row, bucket)), row.options, backend.hardware)]);
      }
      return results;
    },
    async close() {
      await Promise.all([engines.close(), embeddings.close()]);
    },
  };
}
