import type { Row, Window } from '../core/fit.js';

/** The most that a recognised Kev decoder reads in one row, whatever its package was exported for. */
export const DECODER_WINDOW: Window = { tokens: 8192, options: 255 };

/** Part of a request: read the state up to `stateTokens`, then answer `rows`, of which there may be none. */
export interface DecoderJob {
  readonly state: Int32Array;
  readonly stateTokens: number;
  readonly rows: readonly Row[];
}

/** A Kev decoder that takes tokens instead of padded tensors, and reads a state once for all of its rows. */
export interface Decoder {
  /** The tokens that it computes at once. */
  readonly passTokens: number;
  /** For each job, each row's logits. */
  run(jobs: readonly DecoderJob[]): Promise<number[][][]>;
  close(): Promise<void>;
}
