import { LIMITS } from '../core/limits.js';
import type { Encoded } from '../core/request.js';

export type Count = Pick<Encoded, 'tokens' | 'isOver'>;

/** How far one request's texts are counted. Each gets the model's window, and those that overflow it share `spare`. */
export class Allowance {
  private refusedTokens = 0;

  constructor(
    readonly window: number,
    private spare: number,
  ) {}

  /** Of the next text. A question that overflows is refused, so after much of that no later one matters. */
  get most(): number {
    return this.refusedTokens > LIMITS.countedTokens ? 0 : Math.max(this.window, this.spare);
  }

  /** What to report for a text that gave `found` tokens. */
  spend(found: number, part: 'state' | 'question'): Count {
    const { most } = this;
    if (found > this.window) {
      this.spare -= found;
      if (part === 'question') this.refusedTokens += found;
    }
    return found > most ? { tokens: most, isOver: true } : { tokens: found };
  }
}
