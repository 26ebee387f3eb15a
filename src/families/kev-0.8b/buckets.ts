import type { Shape, TensorSpec } from '../../core/tensor.js';
import { embeddedSpecs } from '../common/embedded-inputs.js';
import type { Window } from '../family.js';
import type { Settings } from './settings.js';

// Kev 0.8B's programs have fixed sizes, called buckets, and take embeddings and RoPE tables instead of token ids.

/** A package that reads the state and one question. */
export interface RowBucket extends Window {
  readonly kind: 'row';
  readonly name: string;
}

/** A function that reads the state once, and several questions that lie end to end in its slots. */
export interface FusedBucket {
  readonly kind: 'fused';
  readonly name: string;
  readonly stateTokens: number;
  readonly slots: number;
  readonly questions: number;
  readonly options: number;
}

export type Bucket = RowBucket | FusedBucket;

/** From a folder's name, such as `L512_K16`. */
export function rowBucketNamed(name: string): RowBucket | undefined {
  const [, tokens, options] = (/^L(\d+)_K(\d+)$/.exec(name) ?? []).map(Number);
  return tokens && options ? { kind: 'row', name, tokens, options } : undefined;
}

/** From a function's name, such as `fused_S64_P192_B16_K16`. */
export function fusedBucketNamed(name: string): FusedBucket | undefined {
  const [, stateTokens, slots, questions, options] = (/^fused_S(\d+)_P(\d+)_B(\d+)_K(\d+)$/.exec(name) ?? []).map(
    Number,
  );
  if (!stateTokens || !slots || !questions || !options) return undefined;
  return { kind: 'fused', name, stateTokens, slots, questions, options };
}

/** The positions that a pass computes, padding included. */
export function tokensOf(bucket: Bucket): number {
  return bucket.kind === 'row' ? bucket.tokens : bucket.stateTokens + bucket.slots;
}

export function outputShape(bucket: Bucket): Shape {
  return bucket.kind === 'row' ? [bucket.options] : [bucket.questions, bucket.options];
}

export function inputSpecs(bucket: Bucket, settings: Settings): TensorSpec[] {
  const dtype = bucket.kind === 'row' ? 'float32' : 'float16';
  return embeddedSpecs(tokensOf(bucket), settings, dtype, maskShapes(bucket, settings));
}

/** The inputs that hold only zeros and ones. */
function maskShapes(bucket: Bucket, { lags }: Settings): Record<string, Shape> {
  const { options } = bucket;
  if (bucket.kind === 'row') {
    return { decide_onehot: [1, bucket.tokens], option_onehot: [options, bucket.tokens], option_mask: [options] };
  }
  const { stateTokens, slots, questions } = bucket;
  return {
    valid: [stateTokens],
    tail_onehot: [lags, stateTokens],
    segment: [slots, slots],
    lag_keep: [lags, slots],
    lag_tail: [lags, slots, lags],
    decide_onehot: [questions, slots],
    option_onehot: [questions, options, slots],
    option_mask: [questions, options],
  };
}
