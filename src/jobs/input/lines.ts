import type { KevError } from '../../core/errors.js';
import { LIMITS, limitExceeded } from '../../core/limits.js';

export interface Line {
  /** From 1. */
  readonly number: number;
  readonly text: string;
  /** The line was over the limit, and `text` is empty. */
  readonly isTooLong?: true;
}

export function rowTooLarge(): KevError {
  const message = `the row is over the ${LIMITS.requestBytes / 2 ** 20} MiB limit; shorten it`;
  return limitExceeded('requestBytes', LIMITS.requestBytes, message);
}

/** Old Windows tools end a file with Ctrl-Z. */
export function isBlank({ text, isTooLong }: Line): boolean {
  return !isTooLong && (text.trim() === '' || text === '\x1a');
}

/** The Markdown fence around rows that were copied from a chat or a page. */
export function isFence({ text }: Line): boolean {
  return /^```\w*\s*$/.test(text);
}

/** A cell or a plain line as the model reads it. No-break spaces look like spaces, but make other tokens. */
export function tidied(text: string): string {
  return text.replace(/[\u00a0\u2007\u202f]/g, ' ').trim();
}

/** The lines that each piece of text completes. LF, CRLF and CR all end a line. */
export async function* splitLines(pieces: AsyncIterable<string>): AsyncGenerator<Line[], void, undefined> {
  let number = 0;
  let start: string | undefined = '';
  let endedInCr = false;
  const extend = (text: string): void => {
    start = start === undefined || start.length + text.length > LIMITS.requestBytes ? undefined : start + text;
  };
  const finish = (text: string): Line => {
    extend(text);
    number++;
    const line: Line = start === undefined ? { number, text: '', isTooLong: true } : { number, text: start };
    start = '';
    return line;
  };
  for await (const piece of pieces) {
    if (piece === '') continue;
    const parts = (endedInCr && piece.startsWith('\n') ? piece.slice(1) : piece).split(/\r\n?|\n/);
    endedInCr = piece.endsWith('\r');
    const rest = parts.pop() as string;
    const lines = parts.map(finish);
    extend(rest);
    yield lines;
  }
  if (start !== '') yield [finish('')];
}

/** Lines that can be looked at before they are read. */
export class LineReader implements AsyncIterable<Line> {
  private ahead: Line[] = [];

  constructor(private readonly batches: AsyncGenerator<Line[], void, undefined>) {}

  /** Waits for `count` lines that are not blank, or for the end. It returns all that have arrived. */
  async peek(count: number): Promise<readonly Line[]> {
    let filled = this.ahead.filter((line) => !isBlank(line)).length;
    while (filled < count) {
      const { value: batch } = await this.batches.next();
      if (!batch) break;
      for (const line of batch) {
        if (!isBlank(line)) filled++;
        if (filled > 0) this.ahead.push(line);
      }
    }
    return this.ahead;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Line, void, undefined> {
    yield* this.ahead.splice(0);
    for await (const batch of this.batches) yield* batch;
  }
}
