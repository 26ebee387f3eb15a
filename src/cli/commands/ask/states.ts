import { createReadStream, open } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { attempt, KevError, systemCodeOf, unreadable } from '../../../core/errors.js';
import { parseJson } from '../../../core/json/parse.js';
import type { JsonValue } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import { printable } from '../../../core/wording.js';
import { isSameFile, statOfOpen } from '../../../files/outputs.js';
import { pickFields } from '../../../formats/json-fields.js';
import { openSource, type Source } from '../../../formats/source.js';
import { encodingNamed } from '../../../formats/text.js';
import type { SharedFlags } from './flags.js';
import type { Asked } from './questions.js';
import type { Notify } from './result.js';

const [STDIN, STDOUT] = [0, 1];

/** Fit for a terminal. */
export function nameOf(path: string): string {
  return path === '-' ? '(standard input)' : printable(path);
}

/** Unpacked and decoded as batch would. With --text, a saved message is left as it is. */
export function sourceOf(path: string, stream: Readable, flags: SharedFlags, notify: Notify): Promise<Source> {
  const encoding = flags.encoding === undefined ? undefined : encodingNamed(flags.encoding);
  return openSource({ name: nameOf(path), stream }, { encoding }, notify).then((source) => {
    if (source.kind !== 'workbook') return flags.text ? { ...source, kind: 'text' } : source;
    source.close();
    throw new KevError('invalid_encoding', 'it is a workbook or a zip archive; use batch for its rows');
  });
}

/** Each message of a mailbox, or a saved message alone. */
export async function* messagesIn(
  source: Source,
  asked: Asked,
  flags: SharedFlags,
  notify: Notify,
): AsyncGenerator<JsonValue> {
  const { mailboxRows } = await import('../../../formats/mailbox.js');
  const columns = flags.column ?? asked.columns ?? ['subject', 'body'];
  for await (const { content } of (await mailboxRows(source, { columns, encoding: source.encoding }, notify)).rows) {
    if (content instanceof KevError) throw content;
    yield content.state;
  }
}

/** A file, or standard input for `-`. */
export async function openInput(path: string): Promise<Readable> {
  try {
    const isStdin = path === '-' || path === '/dev/stdin';
    const fd = isStdin ? STDIN : await promisify(open)(path, 'r');
    const stats = statOfOpen(fd);
    if (isSameFile(stats, statOfOpen(STDOUT))) {
      throw new KevError('file_unreadable', `cannot read ${nameOf(path)}: it is also the output; write elsewhere`);
    }
    // Node would make an empty stream of a folder on standard input.
    if (isStdin && !stats?.isDirectory()) return process.stdin;
    // A file stream's read of a pipe, as from <(tail -f), would hold up the exit.
    return stats?.isFIFO() ? new Socket({ fd, writable: false }) : createReadStream(path, { fd });
  } catch (cause) {
    const error = unreadable(nameOf(path), cause);
    if (systemCodeOf(cause) !== 'ENOENT' || /\/|\.\w+$/.test(path)) throw error;
    throw new KevError(error.code, `${error.message}. Put the question in quotes, and pipe in any text to ask about`);
  }
}

/** As JSON text. A whole JSON object or array is read as one, and `mustBeJson` makes a fault in it an error. */
export function stateOf(text: string, asked: Asked, flags: SharedFlags, mustBeJson = false): string {
  const value = !flags.text && /^\s*[[{]/.test(text) ? attempt(() => parseJson(text)) : undefined;
  if (value instanceof KevError && (mustBeJson || flags.column || value.code !== 'invalid_json')) {
    throw flags.column ? value : new KevError(value.code, `${value.message}, or add --text`);
  }
  const columns = flags.column ?? asked.columns;
  if (columns && value instanceof Map) {
    const { state } = pickFields(value, { columns });
    // As in batch, one --column is the text itself, and a set's columns are always fields.
    return writeJson(flags.column || columns.length > 1 ? state : new Map([[columns[0] as string, state]]));
  }
  if (flags.column) throw new KevError('invalid_request', 'it is not a JSON object, so it has no --column; give one');
  return value === undefined || value instanceof KevError ? JSON.stringify(text) : text;
}
