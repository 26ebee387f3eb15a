import { Sequence } from './sequence.js';

const STATE_CACHE = { bytes: 32 * 2 ** 20, states: 64 };

/** Recent states with their keys and values. Attention is causal, so a state also serves its own prefixes and extensions. */
export class StateCache {
  /** Each state with the round that last used it, least recent first. */
  private readonly states = new Map<Sequence, number>();
  private round = 0;

  constructor(
    private readonly width: number,
    private readonly limits = STATE_CACHE,
  ) {}

  /** A sequence that starts with `ids`, with whatever of it is already computed. */
  acquire(ids: Int32Array): Sequence {
    let best: Sequence | undefined;
    for (const state of this.states.keys()) {
      if (agree(state.ids, ids) && (!best || state.done > best.done)) best = state;
    }
    const state = best ?? new Sequence(ids, this.width);
    if (state.ids.length < ids.length) state.ids = ids;
    this.states.delete(state);
    this.states.set(state, this.round);
    return state;
  }

  /**
   * Ends a round of work and forgets the oldest states that are over the limits. Those of the last two rounds stay
   * whatever their size: a long state is read over many rounds, with other requests in between.
   */
  trim(): void {
    let bytes = 0;
    for (const state of this.states.keys()) bytes += state.bytes;
    for (const [state, round] of this.states) {
      const fits = bytes <= this.limits.bytes && this.states.size <= this.limits.states;
      if (fits || round >= this.round - 1) break;
      this.states.delete(state);
      bytes -= state.bytes;
    }
    this.round++;
  }
}

/** Whether one is a prefix of the other. */
function agree(a: Int32Array, b: Int32Array): boolean {
  for (let index = Math.min(a.length, b.length) - 1; index >= 0; index--) if (a[index] !== b[index]) return false;
  return true;
}
