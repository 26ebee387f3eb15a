import { encodingOf } from '../core/decode-text.js';
import { LIMITS } from '../core/limits.js';
import type { Source } from './source.js';
import { checkIsText } from './text.js';

// For grep, which prints lines byte for byte.

export interface RawLine {
  /** From 1. */
  readonly number: number;
  /** As they came, with their line feed. Absent for a line over the limit, which is passed over without being kept. */
  readonly bytes: Buffer | undefined;
  /** Undefined where each line is decoded alone, since a log may mix encodings. */
  readonly encoding: string | undefined;
}

/** Each as soon as it ends. As in grep, only a line feed ends one, and the last gets one if it has none. */
export async function* rawLines({
  name,
  chunks,
  encoding,
}: Pick<Source, 'name' | 'chunks' | 'encoding'>): AsyncGenerator<RawLine> {
  const head = Buffer.concat(
    await chunks.start((first) => Buffer.concat(first).length >= 4 || !!first.at(-1)?.includes('\n')),
  );
  const splitter = new Splitter(encoding ?? utf16In(head, name));
  for await (const chunk of chunks) yield* splitter.push(chunk);
  yield* splitter.end();
}

function utf16In(head: Buffer, name: string): string | undefined {
  // A log that was emptied under its writer starts with NULs.
  if (!head.subarray(0, 4).some(Boolean)) return undefined;
  const encoding = encodingOf(head.subarray(0, 1000));
  if (encoding.startsWith('utf-16')) return encoding;
  checkIsText(head.toString('latin1'), name);
  return undefined;
}

export function encode(text: string, encoding: RawLine['encoding']): Buffer {
  if (!encoding?.startsWith('utf-16')) return Buffer.from(text);
  const bytes = Buffer.from(text, 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

class Splitter {
  private readonly feed: Buffer;
  private parts: Buffer[] = [];
  private size = 0;
  private number = 0;
  /** Half of a UTF-16 unit. */
  private odd: Buffer = Buffer.alloc(0);

  constructor(private readonly encoding: RawLine['encoding']) {
    this.feed = encode('\n', encoding);
  }

  *push(next: Buffer): Generator<RawLine> {
    const unit = this.feed.length;
    const all = this.odd.length > 0 ? Buffer.concat([this.odd, next]) : next;
    const chunk = all.subarray(0, all.length - (all.length % unit));
    this.odd = all.subarray(chunk.length);
    let start = 0;
    for (let at = chunk.indexOf(this.feed); at >= 0; at = chunk.indexOf(this.feed, at + 1)) {
      if (at % unit !== 0) continue;
      yield this.finish(chunk.subarray(start, at + unit));
      start = at + unit;
    }
    this.keep(chunk.subarray(start));
  }

  *end(): Generator<RawLine> {
    this.keep(this.odd);
    if (this.size > 0) yield this.finish(this.feed);
  }

  private get isOver(): boolean {
    return this.size > LIMITS.requestBytes * this.feed.length;
  }

  private keep(part: Buffer): void {
    this.size += part.length;
    if (this.isOver) this.parts = [];
    else this.parts.push(part);
  }

  private finish(last: Buffer): RawLine {
    this.keep(last);
    const bytes = this.isOver ? undefined : Buffer.concat(this.parts);
    [this.parts, this.size] = [[], 0];
    return { number: ++this.number, bytes, encoding: this.encoding };
  }
}
