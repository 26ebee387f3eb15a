import type { Linear, Mlp, PointerHead, RmsNorm } from '../../common/fast-graph/blocks.js';

// A Qwen3.5 decoder with Kev's pointer head, as recognised in a package.

export interface FullAttention {
  readonly kind: 'full';
  /** Each head's query, and then its output gate. */
  readonly query: Linear;
  readonly key: Linear;
  readonly value: Linear;
  readonly queryNorm: RmsNorm;
  readonly keyNorm: RmsNorm;
  readonly headSize: number;
}

/** The gated delta rule: each head keeps one matrix of memory, however long the text is. */
export interface LinearAttention {
  readonly kind: 'linear';
  /** Queries, keys and values, end to end. */
  readonly channels: Linear;
  /** The causal convolution's: [channels, lags + 1], the oldest first. */
  readonly taps: Float32Array;
  readonly rate: Linear;
  /** The logarithm of the decay is decayScale × softplus(decay + decayBias). */
  readonly decay: Linear;
  readonly decayBias: Float32Array;
  readonly decayScale: Float32Array;
  readonly outputGate: Linear;
  readonly outputNorm: RmsNorm;
  /** For scaling queries and keys to length 1. */
  readonly unitEpsilon: number;
  readonly heads: number;
  readonly keyHeads: number;
  readonly keySize: number;
  readonly valueSize: number;
}

export interface Layer extends Mlp {
  readonly attentionNorm: RmsNorm;
  readonly attention: FullAttention | LinearAttention;
  readonly output: Linear;
}

export interface DecoderSpec extends PointerHead {
  readonly layers: readonly Layer[];
}
