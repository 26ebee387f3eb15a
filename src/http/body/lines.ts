import { HTTP_LIMITS } from '../limits.js';

export interface Line {
  /** Counted from 1, blank lines included. */
  readonly number: number;
  /** Absent for a line over the body limit, which is passed over without being kept. */
  readonly bytes: Buffer | undefined;
}

const LINE_FEED = 0x0a;
const BLANKS = [0x09, 0x0d, 0x20];

/** Cuts a body into its lines that are not blank. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private size = 0;
  private number = 0;

  /** Of the unfinished line. */
  get keptBytes(): number {
    return this.size > HTTP_LIMITS.bodyBytes ? 0 : this.size;
  }

  /** The lines that `chunk` completes. With no chunk, the body has ended. */
  *push(chunk: Buffer = Buffer.of(LINE_FEED)): Generator<Line> {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      this.keep(chunk.subarray(start, end));
      start = end + 1;
      const bytes = this.size > HTTP_LIMITS.bodyBytes ? undefined : Buffer.concat(this.parts);
      [this.parts, this.size] = [[], 0];
      this.number++;
      if (!bytes?.every((byte) => BLANKS.includes(byte))) yield { number: this.number, bytes };
    }
    this.keep(chunk.subarray(start));
  }

  private keep(part: Buffer): void {
    this.size += part.length;
    if (this.size > HTTP_LIMITS.bodyBytes) this.parts = [];
    else this.parts.push(part);
  }
}
