import type { ChunkDecoder } from '../core/decode-text.js';
import { KevError, messageOf } from '../core/errors.js';
import { quote } from '../core/wording.js';
import type { Notify } from './row.js';

/** What Windows and Python call encodings that TextDecoder knows by other names. */
const ALIASES: Readonly<Record<string, string>> = {
  cp874: 'windows-874',
  cp932: 'shift_jis',
  cp936: 'gbk',
  cp949: 'euc-kr',
  cp950: 'big5',
  'latin-1': 'windows-1252',
  'mac-roman': 'macintosh',
  macroman: 'macintosh',
  'utf-8-sig': 'utf-8',
};

export const BYTE_ORDER_MARK = /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)/;
/** Runs of the control characters that neither prose, logs nor delimiters use. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is sought
const CONTROLS = /[\0\x02-\x06\x0e-\x19]+/g;
const MOST_CONTROLS = { runs: 1, share: 0.05 };

/** The standard name of what `--encoding` names. */
export function encodingNamed(label: string): string {
  const hyphenated = label.toLowerCase().replaceAll('_', '-');
  try {
    return new TextDecoder(ALIASES[hyphenated] ?? hyphenated).encoding;
  } catch {
    const message = `--encoding ${quote(label)} is not known; use a name such as windows-1251, shift_jis or gbk, or save the file as UTF-8`;
    throw new KevError('invalid_option', message);
  }
}

/** A file's text. Binary data, and UTF-16 that was not recognised, are refused rather than answered. */
export async function* decodeChunks(
  chunks: AsyncIterable<Buffer>,
  decoder: ChunkDecoder,
  name: string,
  notify?: Notify,
): AsyncGenerator<string> {
  let [isChecked, isSaid] = [false, false];
  function read(chunk: Uint8Array, hasMore: boolean): string {
    const text = inFile(name, () => decoder.decode(chunk, hasMore));
    if (!isChecked) checkIsText(text, name);
    isChecked ||= text !== '';
    if (decoder.assumed && !isSaid)
      notify?.(`${name} is not UTF-8, so it was read as ${decoder.assumed}; --encoding names another`);
    isSaid = decoder.assumed !== undefined;
    return text;
  }
  for await (const chunk of chunks) yield read(chunk, true);
  yield read(Buffer.alloc(0), false);
}

function inFile(name: string, decode: () => string): string {
  try {
    return decode();
  } catch (error) {
    throw new KevError('invalid_encoding', `in ${name}, ${messageOf(error)}, or name its encoding with --encoding`);
  }
}

export function checkIsText(text: string, name: string): void {
  const start = text.slice(0, 1000);
  if ((start.match(CONTROLS)?.length ?? 0) <= Math.max(MOST_CONTROLS.runs, MOST_CONTROLS.share * start.length)) return;
  const message = `${name} is not text, or is UTF-16 with no byte order mark; save it as UTF-8, or give --encoding utf-16le`;
  throw new KevError('invalid_encoding', message);
}
