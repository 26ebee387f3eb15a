import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { KevError, unreadable } from '../core/errors.js';
import { listed } from '../core/wording.js';

/** What exporters put beside the data: Apple Mail's index, Takeout's cover page, Spark's markers, and hidden files. */
const SIDE_FILE = /^([._].*|table_of_contents|Info\.plist|archive_browser\.html|desktop\.ini|Thumbs\.db)$/i;
const MOST_DEPTH = 8;

/** The path itself, or the one file of a folder that only wraps it, as Apple Mail's `Inbox.mbox` does. */
export async function fileIn(path: string, depth = 0): Promise<string> {
  if (depth > MOST_DEPTH || !(await stat(path).catch(() => undefined))?.isDirectory()) return path;
  const all = await readdir(path).catch((error) => Promise.reject(unreadable(path, error)));
  const [only, ...others] = all.filter((name) => !SIDE_FILE.test(name));
  if (only !== undefined && others.length === 0) return fileIn(join(path, only), depth + 1);
  const problem = only === undefined ? 'an empty folder' : `a folder that holds ${listed([only, ...others])}`;
  throw new KevError('file_unreadable', `cannot read ${path}: it is ${problem}; give one file`, { details: { path } });
}
