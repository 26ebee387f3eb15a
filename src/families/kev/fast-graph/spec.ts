import type { Weight } from '../../../mlpackage/weight.js';

// A Qwen2 or Qwen3 decoder with Kev's pointer head, as recognised in a package.

export interface Linear {
  readonly weight: Weight;
  readonly bias: Weight | undefined;
}

export interface RmsNorm {
  /** Absent when it is all ones. */
  readonly weight: Weight | undefined;
  readonly epsilon: number;
}

export interface Projection extends Linear {
  /** Qwen3 normalises each head of the queries and keys. */
  readonly norm: RmsNorm | undefined;
}

export interface Layer {
  readonly attentionNorm: RmsNorm;
  readonly query: Projection;
  readonly key: Projection;
  readonly value: Linear;
  readonly attentionScale: number;
  readonly output: Linear;
  readonly mlpNorm: RmsNorm;
  readonly gate: Linear;
  readonly up: Linear;
  readonly down: Linear;
}

/** Cosines and sines, a row of headSize ÷ 2 for each position. */
export interface RopeTable {
  readonly cos: Float32Array;
  readonly sin: Float32Array;
}

export interface DecoderSpec {
  readonly embeddings: Weight;
  readonly layers: readonly Layer[];
  readonly headSize: number;
  readonly ropeBase: number;
  /** The package's own table: rounded to fp16, and only as long as its window. */
  readonly exportedRope: RopeTable;
  readonly finalNorm: RmsNorm;
  readonly pointerQuery: Linear;
  readonly pointerKey: Linear;
  readonly pointerScale: number;
}

export function outputWidth({ weight }: Linear): number {
  return weight.shape[0] as number;
}
