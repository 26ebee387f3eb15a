import { createReadStream } from 'node:fs';
import { decodeText } from '../core/decode-text.js';
import { KevError, messageOf, systemCodeOf } from '../core/errors.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import { quote } from '../core/wording.js';

const PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file; check the path',
  EISDIR: 'it is a folder; give a file',
  EACCES: 'you may not read it; check its permissions',
};

/** The text of a request file, or of standard input for `-`. */
export async function readRequestFile(path: string, notify: (message: string) => void): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      // The limit is in UTF-8 bytes, and UTF-16 can take twice as many.
      if (size > 2 * LIMITS.requestBytes + 2) throw requestTooLarge();
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof KevError ? error : unreadable(path, error);
  }
  const { text, assumed } = decodeText(Buffer.concat(chunks));
  if (assumed) notify(`the request is not UTF-8, so it was read as ${assumed}`);
  return text;
}

function unreadable(path: string, cause: unknown): KevError {
  const message = path.trimStart().startsWith('{')
    ? `--request-json takes a file, not JSON such as ${quote(path)}; give a path, or pipe the JSON in and give -`
    : `cannot read ${path}: ${PROBLEMS[systemCodeOf(cause) ?? ''] ?? messageOf(cause)}`;
  return new KevError('file_unreadable', message, { details: { path }, cause });
}
