import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { extname } from 'node:path';
import { KevError } from '../core/errors.js';
import { type Bytes, headOf, type Origin, openBytes } from './bytes.js';
import { splitLines } from './lines.js';
import { isEnvelope, isMessage } from './mail-start.js';
import { Replay } from './replay.js';
import type { InputOptions, Notify } from './row.js';
import { TextReader } from './text.js';

type Kind = 'text' | 'mailbox' | 'workbook';

/** What a first pass over a file finds. A pipe cannot be read twice, and has none. */
export interface Survey {
  readonly sha256: string;
  /** Only text is counted. */
  readonly lineCount: number | undefined;
  /** The file is a workbook, has a byte order mark or is not UTF-8, as Excel saves it. */
  readonly isMarkedOrLegacy: boolean;
}

export interface Source extends Bytes {
  readonly kind: Kind;
  /** In lower case, and the one before any `.gz`. */
  readonly extension: string;
  /** `chunks`, decoded. Read one or the other. */
  readonly text: Replay<string>;
  readonly survey: Survey | undefined;
}

/** Files whose bytes could pass for lines of text. */
const NOT_ROWS: readonly (readonly [start: RegExp, problem: string])[] = [
  [/^\xd0\xcf.\xe0\xa1/, 'an old or password-protected Office file; save it as .xlsx or CSV, with no password'],
  [/^.{257}ustar[ \0]/s, 'a tar archive; unpack it'],
  [/^(BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf)/, 'compressed, but not with gzip; unpack it'],
  [/^(%PDF-\d|PAR1[^\s -~]|SQLite format 3\0)/, 'a PDF, Parquet or SQLite file; export its rows as CSV'],
  [/^(\xef\xbb\xbf)?\s*<(\?xml |!doctype html|html[\s>])/i, 'XML or a web page; export its rows as CSV or .xlsx'],
];

/** A file that is damaged or in a bad encoding is refused here, before any row is answered. */
export async function openSource(origin: Origin, options: InputOptions, notify: Notify): Promise<Source> {
  const bytes = await openBytes(origin);
  try {
    const extension = extname(bytes.name.replace(/\.gz$/i, '')).toLowerCase();
    const head = await headOf(bytes.chunks, (start) => start.length >= 4 && !/^From[^\n]{0,999}$/.test(start));
    const kind = kindOf(bytes.name, head, extension, options);
    const readerWith = (told?: Notify): TextReader => new TextReader(bytes.name, head, options.encoding, told);
    const survey = (await isFile(origin)) ? await surveyOf(origin, kind, readerWith()) : undefined;
    // A file's guess has been judged on all of it, and a pipe's is judged as it comes.
    const text = new Replay(textOf(bytes.chunks, readerWith(notify), !survey));
    return { ...bytes, kind, extension, text, survey };
  } catch (error) {
    bytes.close();
    throw error;
  }
}

function kindOf(name: string, head: string, extension: string, { format }: InputOptions): Kind {
  if (head.startsWith('PK\x03\x04')) return 'workbook';
  if (format) return format === 'mbox' ? 'mailbox' : 'text';
  const [, problem] = NOT_ROWS.find(([start]) => start.test(head)) ?? [];
  if (problem) throw new KevError('invalid_encoding', `${name} is ${problem}`);
  const start = head.replace(/^\xef\xbb\xbf/, '');
  const isMail = extension === '.mbox' || extension === '.eml' || isEnvelope(start) || isMessage(start);
  return isMail ? 'mailbox' : 'text';
}

async function isFile(origin: Origin): Promise<boolean> {
  if (typeof origin !== 'string') return true;
  return origin !== '-' && !origin.startsWith('/dev/') && (await stat(origin)).isFile();
}

async function surveyOf(origin: Origin, kind: Kind, reader: TextReader): Promise<Survey> {
  const hash = createHash('sha256');
  // Alone, this pass finds a bomb long before the count of its lines would.
  for await (const _ of (await openBytes(origin, hash)).chunks);
  const sha256 = hash.digest('hex');
  if (kind !== 'text') return { sha256, lineCount: undefined, isMarkedOrLegacy: kind === 'workbook' };
  const { chunks, close } = await openBytes(origin);
  let lineCount = 0;
  try {
    for await (const lines of splitLines(textOf(chunks, reader, false))) lineCount += lines.length;
  } finally {
    close();
  }
  reader.checkGuess();
  return { sha256, lineCount, isMarkedOrLegacy: reader.isMarkedOrLegacy };
}

async function* textOf(chunks: AsyncIterable<Buffer>, reader: TextReader, checks: boolean): AsyncGenerator<string> {
  const read = (chunk?: Buffer): string => {
    const text = reader.read(chunk);
    if (checks) reader.checkGuess();
    return text;
  };
  for await (const chunk of chunks) yield read(chunk);
  yield read();
}
