import { isUtf8 } from 'node:buffer';
import { ChunkDecoder } from '../../../core/decode-text.js';
import { LIMITS } from '../../../core/limits.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

export interface RawLine {
  /** From 1. */
  readonly number: number;
  /** As they came, with their line feed. Absent for a line over the limit, which is passed over without being kept. */
  readonly bytes: Buffer | undefined;
  readonly encoding: Encoding;
}

const SIGNATURE_BYTES = 4;

/** Lines as bytes, each as soon as it ends. As in grep, only a line feed ends one, and the last gets one if it has none. */
export async function* rawLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<RawLine, void, undefined> {
  let splitter: Splitter | undefined;
  let head: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    head = splitter ? chunk : Buffer.concat([head, chunk]);
    if (!splitter && head.length < SIGNATURE_BYTES && !head.includes('\n')) continue;
    splitter ??= new Splitter(encodingOf(head));
    yield* splitter.push(head);
  }
  if (!splitter) {
    splitter = new Splitter(encodingOf(head));
    yield* splitter.push(head);
  }
  yield* splitter.end();
}

/** A log may mix encodings, so each line is read alone. */
export function textOf(bytes: Buffer, encoding: Encoding): { text: string; isGuess: boolean } {
  const text = new TextDecoder(encoding).decode(bytes);
  const isGuess = encoding === 'utf-8' && !isUtf8(bytes);
  if (!isGuess || /[^\0-\x7f\ufffd]/.test(text)) return { text, isGuess };
  // Without `stream`, some Node versions decode this as Latin-1.
  return { text: new TextDecoder('windows-1252').decode(bytes, { stream: true }), isGuess };
}

export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf-8') return Buffer.from(text);
  const bytes = Buffer.from(text, 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

function encodingOf(head: Buffer): Encoding {
  const signature = head.subarray(0, SIGNATURE_BYTES);
  const start = signature.toString('latin1');
  // This refuses archives and UTF-32. A log that was emptied under its writer starts with NULs, and is neither.
  if (/[^\0]/.test(start)) new ChunkDecoder().push(signature);
  if (/^(\xff\xfe|[^\0]\0[^\0]\0)/.test(start)) return 'utf-16le';
  return /^(\xfe\xff|\0[^\0]\0[^\0])/.test(start) ? 'utf-16be' : 'utf-8';
}

class Splitter {
  private readonly feed: Buffer;
  private parts: Buffer[] = [];
  private size = 0;
  private number = 0;
  /** Half of a UTF-16 unit. */
  private odd: Buffer = Buffer.alloc(0);

  constructor(private readonly encoding: Encoding) {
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
