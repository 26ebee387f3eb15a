import type { Tensors } from '../../core/tensor.js';
import { EmbeddedInputs, type Gather, type Mark } from '../common/embedded-inputs.js';
import { Rope } from '../common/rope.js';
import { type Bucket, type FusedBucket, inputSpecs, tokensOf } from './buckets.js';
import type { BucketPass, PlacedRow } from './passes.js';
import type { Settings } from './settings.js';

/** Builds the inputs of passes. Whatever no token fills is the pad token, or zero. */
export class PassTensors {
  private readonly inputs: EmbeddedInputs<Bucket>;

  constructor(
    private readonly settings: Settings,
    gather: Gather,
  ) {
    this.inputs = new EmbeddedInputs((bucket) => inputSpecs(bucket, settings), gather, new Rope(settings));
  }

  /** The bucket's next pass overwrites them. */
  of(state: Int32Array, pass: BucketPass): Tensors {
    const { settings } = this;
    const { bucket, rows } = pass;
    const [{ stateTokens }] = rows;
    const { ids, positions } = layOut(state, pass, settings.delimiterIds.pad);
    const { tensors, mark } = this.inputs.fill(bucket, ids, positions);
    if (bucket.kind === 'row') markReadouts(mark, [{ ...rows[0], start: stateTokens }], bucket.options, bucket.tokens);
    else {
      markReadouts(mark, rows, bucket.options, bucket.slots);
      markState(mark, stateTokens, bucket, settings.lags);
      markSegments(mark, rows, bucket, settings.lags);
    }
    return tensors;
  }
}

/** Every question goes on from the state's end, wherever it lies. */
function layOut(
  state: Int32Array,
  { bucket, rows }: BucketPass,
  padId: number,
): Record<'ids' | 'positions', Int32Array> {
  const [{ stateTokens }] = rows;
  const ids = new Int32Array(tokensOf(bucket)).fill(padId);
  const positions = ids.map((_, at) => at);
  const firstSlot = bucket.kind === 'row' ? stateTokens : bucket.stateTokens;
  if (bucket.kind === 'fused') positions.fill(stateTokens, firstSlot);
  ids.set(state.subarray(0, stateTokens));
  for (const { start, branch } of rows) {
    ids.set(branch.ids, firstSlot + start);
    for (let at = 0; at < branch.ids.length; at++) positions[firstSlot + start + at] = stateTokens + at;
  }
  return { ids, positions };
}

function markReadouts(mark: Mark, rows: readonly PlacedRow[], options: number, width: number): void {
  for (const [question, { start, branch }] of rows.entries()) {
    mark('decide_onehot', question * width + start + branch.ids.length - 1);
    mark('option_mask', question * options, branch.optionEnds.length);
    for (const [option, end] of branch.optionEnds.entries()) {
      mark('option_onehot', (question * options + option) * width + start + end);
    }
  }
}

/** The tail is the state's last tokens, which the convolution still reads at a question's start. */
function markState(mark: Mark, stateTokens: number, bucket: FusedBucket, lags: number): void {
  mark('valid', 0, stateTokens);
  for (let place = Math.max(0, lags - stateTokens); place < lags; place++) {
    mark('tail_onehot', place * bucket.stateTokens + stateTokens - lags + place);
  }
}

/** A token sees itself and what precedes it in its own question. Further back, the convolution reads the tail. */
function markSegments(mark: Mark, rows: readonly PlacedRow[], { slots }: FusedBucket, lags: number): void {
  for (let slot = 0; slot < slots; slot++) mark('segment', slot * slots + slot);
  for (const { start, branch } of rows) {
    const { length } = branch.ids;
    for (let at = 1; at < length; at++) mark('segment', (start + at) * slots + start, at);
    for (let lag = 1; lag <= lags; lag++) {
      const first = (lag - 1) * slots + start;
      mark('lag_keep', first + lag, length - lag);
      for (let at = 0; at < Math.min(lag, length); at++) mark('lag_tail', (first + at) * lags + lags + at - lag);
    }
  }
}
