import type { Sequence } from './sequence.js';

/** The next `count` tokens of a sequence, at row `row` of a pass. */
export interface Piece {
  readonly sequence: Sequence;
  readonly row: number;
  readonly count: number;
}

export interface Goal {
  readonly sequence: Sequence;
  readonly tokens: number;
}

const HIDDEN = -1e30;

/** The tokens that are computed together, and what each of them may see. */
export class Pass {
  readonly tokens: number;
  /** The computed rows that any piece sees, end to end. */
  private readonly past = new Map<Sequence, { column: number; count: number }>();
  readonly pastRows: number = 0;

  /** Takes up to `limit` tokens from the goals in order. A state must come before its branches. */
  static towards(goals: Iterable<Goal>, limit: number): Pass {
    const pieces: Piece[] = [];
    let row = 0;
    for (const { sequence, tokens } of goals) {
      const count = Math.min(tokens - sequence.done, limit - row);
      if (count <= 0) continue;
      pieces.push({ sequence, row, count });
      row += count;
    }
    return new Pass(pieces);
  }

  private constructor(readonly pieces: readonly Piece[]) {
    this.tokens = pieces.reduce((total, piece) => total + piece.count, 0);
    for (const sequence of new Set(pieces.flatMap(({ sequence }) => [sequence.parent?.state ?? sequence, sequence]))) {
      const count = Math.min(sequence.done, Math.max(...pieces.map((piece) => seenOf(sequence, piece))));
      if (count > 0) this.past.set(sequence, { column: this.pastRows, count });
      this.pastRows += count;
    }
  }

  ids(): number[] {
    return this.pieces.flatMap(({ sequence: { ids, done }, count }) => [...ids.subarray(done, done + count)]);
  }

  positions(): number[] {
    return this.pieces.flatMap(({ sequence: { parent, done }, count }) =>
      Array.from({ length: count }, (_, index) => (parent?.tokens ?? 0) + done + index),
    );
  }

  /** [tokens, pastRows + tokens], to be added to the attention scores. */
  mask(): Float32Array {
    const columns = this.pastRows + this.tokens;
    const mask = new Float32Array(this.tokens * columns).fill(HIDDEN);
    const rowOf = new Map(this.pieces.map((piece) => [piece.sequence, piece.row]));
    const reveal = (line: Float32Array, sequence: Sequence, tokens: number): void => {
      const past = this.past.get(sequence);
      if (past) line.fill(0, past.column, past.column + Math.min(tokens, past.count));
      const fresh = this.pastRows + (rowOf.get(sequence) ?? 0);
      if (tokens > sequence.done) line.fill(0, fresh, fresh + tokens - sequence.done);
    };
    for (const { sequence, row, count } of this.pieces) {
      for (let index = 0; index < count; index++) {
        const line = mask.subarray((row + index) * columns, (row + index + 1) * columns);
        if (sequence.parent) reveal(line, sequence.parent.state, sequence.parent.tokens);
        reveal(line, sequence, sequence.done + index + 1);
      }
    }
    return mask;
  }

  /** One memory slot's past rows. They are copied only when several sequences contribute. */
  pastOf(slot: number): Float32Array {
    const parts = Array.from(this.past, ([sequence, { count }]) => sequence.rows(slot, count));
    if (parts.length === 1) return parts[0] as Float32Array;
    const joined = new Float32Array(parts.reduce((total, part) => total + part.length, 0));
    let offset = 0;
    for (const part of parts) {
      joined.set(part, offset);
      offset += part.length;
    }
    return joined;
  }
}

/** How many tokens of `sequence` come before `piece` in its row. */
function seenOf(sequence: Sequence, { sequence: own }: Piece): number {
  if (own === sequence) return own.done;
  return own.parent?.state === sequence ? own.parent.tokens : 0;
}
