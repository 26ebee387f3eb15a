import type { Logits } from '../family.js';

/** Passes may answer a request's questions out of order. The logits behind a missing one wait here for it. */
export class InOrder {
  private readonly waiting = new Map<number, Logits>();
  private next = 0;

  release(rows: readonly { readonly index: number }[], logits: readonly Logits[]): Logits[] {
    for (const [at, { index }] of rows.entries()) this.waiting.set(index, logits[at] as Logits);
    const ready: Logits[] = [];
    while (this.waiting.has(this.next)) ready.push(this.waiting.get(this.next++) as Logits);
    return ready;
  }
}
