export interface ByteLine {
  /** Counted from 1, blank lines included. */
  readonly number: number;
  /** Without its line feed. Absent for a line over the limit, which is skipped without being held in memory. */
  readonly bytes: Buffer | undefined;
}

/** Cuts bytes that come in chunks into lines. `feed` is a line feed in their encoding: UTF-16 has one of two bytes. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private size = 0;
  private number = 0;
  /** Half of a UTF-16 unit. */
  private odd: Buffer = Buffer.alloc(0);

  constructor(
    private readonly mostBytes: number,
    private readonly feed: Buffer = Buffer.from('\n'),
  ) {}

  /** Of the unfinished line. */
  get keptBytes(): number {
    return this.size > this.mostBytes ? 0 : this.size;
  }

  /** The lines that `next` completes. */
  *push(next: Buffer): Generator<ByteLine> {
    const unit = this.feed.length;
    const all = this.odd.length > 0 ? Buffer.concat([this.odd, next]) : next;
    const chunk = all.subarray(0, all.length - (all.length % unit));
    this.odd = all.subarray(chunk.length);
    let start = 0;
    for (let at = chunk.indexOf(this.feed); at >= 0; at = chunk.indexOf(this.feed, at + 1)) {
      if (at % unit !== 0) continue;
      this.keep(chunk.subarray(start, at));
      start = at + unit;
      yield this.finish();
    }
    this.keep(chunk.subarray(start));
  }

  /** The last line, if no line feed ended it. */
  *end(): Generator<ByteLine> {
    this.keep(this.odd);
    if (this.size > 0) yield this.finish();
  }

  private keep(part: Buffer): void {
    this.size += part.length;
    if (this.size > this.mostBytes) this.parts = [];
    else this.parts.push(part);
  }

  private finish(): ByteLine {
    const bytes = this.size > this.mostBytes ? undefined : Buffer.concat(this.parts);
    [this.parts, this.size] = [[], 0];
    return { number: ++this.number, bytes };
  }
}
