import { createReadStream, fstatSync, open } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { attempt, KevError, systemCodeOf, unreadable } from '../../../core/errors.js';
import { parseJson } from '../../../core/json/parse.js';
import { writeJson } from '../../../core/json/write.js';
import { printable } from '../../../core/wording.js';
import { pickFields } from '../../../formats/json-content.js';
import type { SharedFlags } from './flags.js';
import type { Asked } from './questions.js';

const [STDIN, STDOUT] = [0, 1];

/** Fit for a terminal. */
export function nameOf(path: string): string {
  return path === '-' ? '(standard input)' : printable(path);
}

/** A file, or standard input for `-`. */
export async function openInput(path: string): Promise<Readable> {
  try {
    const isStdin = path === '-' || path === '/dev/stdin';
    const fd = isStdin ? STDIN : await promisify(open)(path, 'r');
    const stats = fstatSync(fd);
    const output = fstatSync(STDOUT);
    if (stats.isFile() && stats.ino === output.ino && stats.dev === output.dev) {
      throw new KevError('file_unreadable', `cannot read ${nameOf(path)}: it is also the output; write elsewhere`);
    }
    // Node would make an empty stream of a folder on standard input.
    if (isStdin && !stats.isDirectory()) return process.stdin;
    // A file stream's read of a pipe, as from <(tail -f), would hold up the exit.
    return stats.isFIFO() ? new Socket({ fd, writable: false }) : createReadStream(path, { fd });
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
