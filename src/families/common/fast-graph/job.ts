import type { WeightMode } from '../../../engine/onnx/session.js';
import type { Window } from '../../family.js';
import type { DelimitedState, Row } from '../delimited.js';

/** The most that a fast graph reads in one row, whatever its package was exported for. */
export const FAST_WINDOW: Window = { tokens: 8192, options: 255 };

/** Bounds attention's memory, and how long other requests wait. Streamed weights cost the same for any pass, so theirs are longer. */
export const PASS_TOKENS: Record<WeightMode, number> = { packed: 256, streamed: 512 };

/** Attention's scores grow with the state, and would take over 100 MB at the window's end. */
export function passTokensBeside(stateTokens: number, passTokens: number): number {
  return stateTokens > FAST_WINDOW.tokens / 2 ? passTokens / 2 : passTokens;
}

/** Part of a request: read the state up to `stateTokens`, then answer `rows`, of which there may be none. */
export interface DecoderJob {
  readonly state: Int32Array;
  readonly stateTokens: number;
  readonly rows: readonly Row[];
}

/** A state of the same length that no fast graph has cached. */
export function unseenState(state: DelimitedState, count: number): DelimitedState {
  const ids = state.ids.slice();
  ids.set([count % 256, (count >> 8) % 256].slice(0, ids.length - 1), 1);
  return { ...state, ids };
}
