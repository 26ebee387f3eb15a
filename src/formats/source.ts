import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { extname } from 'node:path';
import { ChunkDecoder } from '../core/decode-text.js';
import { KevError } from '../core/errors.js';
import { type Bytes, headOf, type Origin, openBytes } from './bytes.js';
import { isEnvelope, isMessage } from './mail-start.js';
import { Replay } from './replay.js';
import type { InputOptions, Notify } from './row.js';
import { BYTE_ORDER_MARK, decodeChunks } from './text.js';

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
  /** As the user named it, unless a byte order mark overrides that. */
  readonly encoding: string | undefined;
  readonly survey: Survey | undefined;
}

/** Files whose bytes could pass for lines of text. */
const NOT_TEXT: readonly (readonly [start: RegExp, problem: string])[] = [
  [/^\xd0\xcf.\xe0\xa1/, 'an old or password-protected Office file; save it as .xlsx or CSV, with no password'],
  [/^.{257}ustar[ \0]/s, 'a tar archive; unpack it'],
  [/^(BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf)/, 'compressed, but not with gzip; unpack it'],
  [/^(%PDF-\d|PAR1[^\s -~]|SQLite format 3\0)/, 'a PDF, Parquet or SQLite file; export its rows as CSV'],
  [/^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s, 'a picture; give a file of text'],
];

/** Where it is surveyed, a file that is damaged or in a bad encoding is refused here, before any row is answered. */
export async function openSource(origin: Origin, options: InputOptions, notify: Notify): Promise<Source> {
  const bytes = await openBytes(origin);
  const { name, chunks } = bytes;
  try {
    const extension = extname(name.replace(/\.gz$/i, '')).toLowerCase();
    const head = await headOf(
      chunks,
      (start) => start.includes('\n') || (start.length >= 4 && !/^From.{0,999}$/s.test(start)),
    );
    const kind = kindOf(name, head, extension, options);
    const hasMark = BYTE_ORDER_MARK.test(head);
    const encoding = hasMark ? undefined : options.encoding;
    const surveys = (options.surveys !== false || bytes.isPacked) && (await isFile(origin));
    // Alone, this pass finds a gzip bomb long before decoding would.
    if (surveys && bytes.isPacked) for await (const _ of (await openBytes(origin)).chunks);
    const survey = surveys ? await surveyOf(origin, kind, encoding, hasMark) : undefined;
    const text = new Replay(decodeChunks(chunks, new ChunkDecoder(encoding), name, notify));
    return { ...bytes, kind, extension, text, encoding, survey };
  } catch (error) {
    bytes.close();
    throw error;
  }
}

function kindOf(name: string, head: string, extension: string, { format }: InputOptions): Kind {
  if (head.startsWith('PK\x03\x04')) return 'workbook';
  if (format) return format === 'mbox' ? 'mailbox' : 'text';
  const [, problem] = NOT_TEXT.find(([start]) => start.test(head)) ?? [];
  if (problem) throw new KevError('invalid_encoding', `${name} is ${problem}`);
  const start = head.replace(/^\xef\xbb\xbf/, '');
  const isMail = extension === '.mbox' || extension === '.eml' || isEnvelope(start) || isMessage(start);
  return isMail ? 'mailbox' : 'text';
}

async function isFile(origin: Origin): Promise<boolean> {
  if (typeof origin !== 'string') return 'bytes' in origin;
  return origin !== '-' && !origin.startsWith('/dev/') && (await stat(origin)).isFile();
}

async function surveyOf(origin: Origin, kind: Kind, encoding: string | undefined, hasMark: boolean): Promise<Survey> {
  const hash = createHash('sha256');
  const decoder = new ChunkDecoder(encoding);
  const { name, chunks, close } = await openBytes(origin, hash);
  let [feeds, returns, isOpen] = [0, 0, false];
  try {
    for await (const piece of kind === 'text' ? decodeChunks(chunks, decoder, name) : chunks) {
      if (typeof piece !== 'string' || piece === '') continue;
      feeds += countOf('\n', piece);
      returns += countOf('\r', piece);
      isOpen = !'\r\n'.includes(piece.slice(-1));
    }
  } finally {
    close();
  }
  return {
    sha256: hash.digest('hex'),
    lineCount: kind === 'text' ? Math.max(feeds, returns) + Number(isOpen) : undefined,
    isMarkedOrLegacy:
      kind === 'workbook' || (kind === 'text' && (hasMark || (decoder.encoding ?? 'utf-8') !== 'utf-8')),
  };
}

function countOf(character: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}
