import type { KevError } from '../core/errors.js';
import { LIMITS, limitExceeded } from '../core/limits.js';
import type { Replay } from './replay.js';

/** How far ahead a format or a header is sought. The characters are more than a row's limit. */
export const SAMPLE_LINES = 200;
export const SAMPLE_CHARACTERS = LIMITS.requestBytes + 2 ** 16;
const START_CHARACTERS = 100;

export interface Line {
  /** From 1. */
  readonly number: number;
  readonly text: string;
  /** The line was over the limit, and `text` is empty. Its quotes tell whether it opens or closes a table's cell. */
  readonly tooLong?: { readonly start: string; quotes: number };
}

export function rowTooLarge(): KevError {
  const message = `the row is over the ${LIMITS.requestBytes / 2 ** 20} MiB limit; shorten it`;
  return limitExceeded('requestBytes', LIMITS.requestBytes, message);
}

/** Old Windows tools end a file with Ctrl-Z. */
export function isBlank({ text, tooLong }: Line): boolean {
  return !tooLong && (text.trim() === '' || text === '\x1a');
}

/** The Markdown fence around rows that were copied from a chat or a page. */
function isFence({ text }: Line): boolean {
  return /^```\w*\s*$/.test(text);
}

export function isFilled(line: Line): boolean {
  return !isBlank(line) && !isFence(line);
}

/** A cell or a plain line as the model reads it. No-break spaces look like spaces, but make other tokens. */
export function tidied(text: string): string {
  return text.replace(/[\u00a0\u2007\u202f]/g, ' ').trim();
}

/** The lines that each piece of text completes. LF, CRLF and CR all end a line. */
export async function* splitLines(pieces: AsyncIterable<string>): AsyncGenerator<Line[], void, undefined> {
  let number = 0;
  let start = '';
  let tooLong: Line['tooLong'];
  let endedInCr = false;
  const extend = (text: string): void => {
    start += text;
    if (!tooLong && start.length <= LIMITS.requestBytes) return;
    tooLong ??= { start: start.slice(0, START_CHARACTERS), quotes: 0 };
    for (let at = start.indexOf('"'); at >= 0; at = start.indexOf('"', at + 1)) tooLong.quotes++;
    start = '';
  };
  const finish = (text: string): Line => {
    extend(text);
    number++;
    const line: Line = tooLong ? { number, text: '', tooLong } : { number, text: start };
    start = '';
    tooLong = undefined;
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
  if (start !== '' || tooLong) yield [finish('')];
}

export async function* readLines(pieces: AsyncIterable<string>): AsyncGenerator<Line, void, undefined> {
  for await (const lines of splitLines(pieces)) yield* lines;
}

export interface Sample {
  /** From the first that holds anything. */
  readonly lines: readonly Line[];
  /** Nothing follows them. */
  readonly isWhole: boolean;
}

/**
 * Waits for `count` lines that hold anything, and adds those that came with them. Long lines make a sample of fewer.
 * All are left to be read.
 */
export async function sampleLines(text: Replay<string>, count: number): Promise<Sample> {
  const lines: Line[] = [];
  let [filled, characters] = [0, 0];
  async function* pieces(): AsyncGenerator<string> {
    for await (const piece of text.peek()) {
      if (characters > SAMPLE_CHARACTERS) return;
      characters += piece.length;
      yield piece;
    }
  }
  for await (const batch of splitLines(pieces())) {
    // The line at the cut may be a part of one.
    if (characters > SAMPLE_CHARACTERS && filled > 0) break;
    for (const line of batch) {
      if (isFilled(line)) filled++;
      if (filled > Math.max(count, SAMPLE_LINES)) break;
      if (filled > 0) lines.push(line);
    }
    if (filled >= count) return { lines, isWhole: false };
  }
  return { lines, isWhole: characters <= SAMPLE_CHARACTERS };
}
