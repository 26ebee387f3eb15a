import type { Weight } from '../../../mlpackage/weight.js';
import type { Linear, Mlp, PointerHead, RmsNorm } from '../../common/fast-graph/blocks.js';

// A Qwen2 or Qwen3 decoder with Kev's pointer head, as recognised in a package.

export interface Projection extends Linear {
  /** Qwen3 normalises each head of the queries and keys. */
  readonly norm: RmsNorm | undefined;
}

export interface Layer extends Mlp {
  readonly attentionNorm: RmsNorm;
  readonly query: Projection;
  readonly key: Projection;
  readonly value: Linear;
  readonly attentionScale: number;
  readonly output: Linear;
}

/** Cosines and sines, a row of headSize ÷ 2 for each position. */
export interface RopeTable {
  readonly cos: Float32Array;
  readonly sin: Float32Array;
}

export interface DecoderSpec extends PointerHead {
  readonly embeddings: Weight;
  readonly layers: readonly Layer[];
  readonly headSize: number;
  readonly ropeBase: number;
  /** The package's own table: rounded to fp16, and only as long as its window. */
  readonly exportedRope: RopeTable;
}
