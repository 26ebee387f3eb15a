import { highest } from './weigh.js';

/** Runs one scan's work when its turn comes. */
export type InTurn = <Result>(work: () => Promise<Result>) => Promise<Result>;

/**
 * However many scans run, only one has passages in the model's queue, so other requests wait little.
 * Every other turn is the oldest scan's, so that a batch's rows finish one by one, and not all at its end.
 */
export class Turns {
  /** In order of arrival. */
  private readonly waiting: { readonly scan: number; start(): void }[] = [];
  private scans = 0;
  private isTaken = false;
  private favoursOldest = false;

  forNewScan(): InTurn {
    const scan = this.scans++;
    return async (work) => {
      if (this.isTaken) await new Promise<void>((start) => this.waiting.push({ scan, start }));
      this.isTaken = true;
      try {
        return await work();
      } finally {
        this.passOn();
      }
    };
  }

  private passOn(): void {
    const { waiting } = this;
    this.isTaken = waiting.length > 0;
    this.favoursOldest = this.isTaken && !this.favoursOldest;
    const next = this.favoursOldest ? waiting.indexOf(highest(waiting, ({ scan }) => -scan)) : 0;
    waiting.splice(next, 1)[0]?.start();
  }
}
