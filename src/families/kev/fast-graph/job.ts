import type { WeightMode } from '../../../engine/onnx/session.js';
import type { Row } from '../../common/delimited.js';

/** Bounds attention's memory, and how long other requests wait. Streamed weights cost the same for any pass, so theirs are longer. */
export const PASS_TOKENS: Record<WeightMode, number> = { packed: 256, streamed: 512 };

/** Part of a request: read the state up to `stateTokens`, then answer `rows`, of which there may be none. */
export interface DecoderJob {
  readonly state: Int32Array;
  readonly stateTokens: number;
  readonly rows: readonly Row[];
}
