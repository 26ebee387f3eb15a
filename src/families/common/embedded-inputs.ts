import { narrowHalf, widenHalves } from '../../core/half.js';
import { elementCount, type Shape, type Tensor, type TensorSpec, type Tensors } from '../../core/tensor.js';
import type { Rope } from './rope.js';

// Qwen3.5's exports take embeddings and RoPE tables instead of token ids, and beside them masks of zeros and ones.

export type FloatType = 'float16' | 'float32';

/** Writes the fp16 embeddings of some tokens, end to end. */
export type Gather = (ids: Int32Array, values: Uint16Array) => void;

type Inputs = Tensors & Record<'hidden' | 'cos' | 'sin', Extract<Tensor, { dtype: FloatType }>>;

/** Sets `count` cells of a mask to 1, from the one at this row-major offset. */
export type Mark = (mask: string, offset: number, count?: number) => void;

const HALF_ONE = narrowHalf(1);

export function embeddedSpecs(
  tokens: number,
  { hiddenSize, rotarySize }: { hiddenSize: number; rotarySize: number },
  dtype: FloatType,
  masks: Record<string, Shape>,
): TensorSpec[] {
  const shapes = { hidden: [1, tokens, hiddenSize], cos: [tokens, rotarySize], sin: [tokens, rotarySize], ...masks };
  return Object.entries(shapes).map(([name, shape]) => ({ name, dtype, shape }));
}

/** The inputs of each bucket's pass. Its next pass overwrites them: a fresh megabyte for each costs more than filling it. */
export class EmbeddedInputs<Bucket> {
  private readonly byBucket = new Map<Bucket, Inputs>();

  constructor(
    private readonly specsOf: (bucket: Bucket) => readonly TensorSpec[],
    private readonly gather: Gather,
    private readonly rope: Rope,
  ) {}

  /** There is an id and a position for each of the bucket's tokens. The masks are zero until they are marked. */
  fill(bucket: Bucket, ids: Int32Array, positions: Int32Array): { tensors: Tensors; mark: Mark } {
    const tensors = this.tensorsFor(bucket);
    const { hidden, cos, sin, ...masks } = tensors;
    const { dtype } = hidden;

    if (dtype === 'float16') this.gather(ids, hidden.data);
    else {
      const halves = new Uint16Array(hidden.data.length);
      this.gather(ids, halves);
      widenHalves(halves, hidden.data);
    }
    positions.forEach((position, at) => {
      const turn = this.rope.at(position)[dtype];
      cos.data.set(turn.cos, at * turn.cos.length);
      sin.data.set(turn.sin, at * turn.sin.length);
    });

    for (const mask of Object.values(masks)) mask.data.fill(0);
    const one = dtype === 'float32' ? 1 : HALF_ONE;
    const mark: Mark = (mask, offset, count = 1) => void (masks[mask] as Tensor).data.fill(one, offset, offset + count);
    return { tensors, mark };
  }

  private tensorsFor(bucket: Bucket): Inputs {
    const kept = this.byBucket.get(bucket);
    if (kept) return kept;
    const entries = this.specsOf(bucket).map(({ name, dtype, shape }) => {
      const Values = dtype === 'float32' ? Float32Array : Uint16Array;
      return [name, { dtype, shape, data: new Values(elementCount(shape)) }];
    });
    const tensors: Inputs = Object.fromEntries(entries);
    this.byBucket.set(bucket, tensors);
    return tensors;
  }
}
