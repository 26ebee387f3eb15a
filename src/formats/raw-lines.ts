import { encodingOf } from '../core/decode-text.js';
import { LIMITS } from '../core/limits.js';
import { type ByteLine, LineSplitter } from '../core/lines.js';
import type { Source } from './source.js';
import { checkIsText } from './text.js';

// For grep, which prints lines byte for byte.

export interface RawLine extends ByteLine {
  /** Undefined where each line is decoded alone, since a log may mix encodings. */
  readonly encoding: string | undefined;
}

/** Each as soon as it ends. As in grep, only a line feed ends one. */
export async function* rawLines({
  name,
  chunks,
  encoding: given,
}: Pick<Source, 'name' | 'chunks' | 'encoding'>): AsyncGenerator<RawLine> {
  const head = Buffer.concat(
    await chunks.start((first) => Buffer.concat(first).length >= 4 || !!first.at(-1)?.includes('\n')),
  );
  const encoding = given ?? utf16In(head, name);
  const feed = encode('\n', encoding);
  const splitter = new LineSplitter(LIMITS.requestBytes * feed.length, feed);
  for await (const chunk of chunks) for (const line of splitter.push(chunk)) yield { ...line, encoding };
  for (const line of splitter.end()) yield { ...line, encoding };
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
