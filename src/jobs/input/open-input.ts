import { extname } from 'node:path';
import { attempt, KevError } from '../../core/errors.js';
import { parseJson } from '../../core/json/parse.js';
import { couldBeHeader, looksLikeTable, SAMPLE_LINES } from './layout.js';
import { jsonRows, plainRows } from './line-rows.js';
import type { Line } from './lines.js';
import type { InputFormat, InputOptions, Rows } from './row.js';
import { type Notify, openSource, type Source } from './source.js';
import { tableRows } from './table-rows.js';

export type Input = Rows & Omit<Source, 'lines'>;

/** `.txt` is not here: Excel saves tables under that name too. */
const EXTENSIONS: Readonly<Record<string, InputFormat>> = {
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
  '.json': 'jsonl',
  '.csv': 'csv',
  '.tsv': 'csv',
  '.tab': 'csv',
};

/** The rows of a file, or of standard input for `-`. A fault of the whole file is thrown here. */
export async function openInput(path: string, options: InputOptions, notify: Notify): Promise<Input> {
  const source = await openSource(path, notify);
  try {
    return { ...source, ...(await rowsOf(source, options, notify)) };
  } catch (error) {
    source.close();
    throw error;
  }
}

async function rowsOf(source: Source, options: InputOptions, notify: Notify): Promise<Rows> {
  const { name, lines } = source;
  const [first] = await lines.peek(1);
  if (!first) {
    notify(`${name} is empty`);
    return plainRows(lines);
  }
  const extension = extname(name).toLowerCase();
  const format = options.format ?? EXTENSIONS[extension] ?? (await guessFormat(source, first, options, notify));
  if (format === 'jsonl') {
    if (!options.format && isOneDocument(first, extension)) {
      const message = `${name} is one JSON document, not JSON Lines; put each row on a line of its own, as jq -c '.[]' does for an array`;
      throw new KevError('invalid_json', message);
    }
    return jsonRows(lines, options);
  }
  if (!options.set) throw new KevError('invalid_option', `${name} holds no questions; give --questions SET`);
  if (format !== 'lines') {
    return tableRows(
      source,
      { ...options, delimiter: options.delimiter ?? (format === 'tsv' ? '\t' : undefined) },
      notify,
    );
  }
  if (options.columns) throw new KevError('invalid_option', 'plain lines have no columns; leave out --column');
  return plainRows(lines);
}

/** Waits for more than the first line only where it must, so that a live pipe is answered line by line. */
async function guessFormat(source: Source, first: Line, options: InputOptions, notify: Notify): Promise<InputFormat> {
  if (/^\s*(\{\s*("|$)|\[\s*(\{|$))/.test(first.text)) return 'jsonl';
  if (options.columns || options.labels || options.delimiter || options.headerLine) return 'csv';
  if (/^\s*["[{]/.test(first.text) && !(attempt(() => parseJson(first.text)) instanceof KevError)) return 'jsonl';
  if (!looksLikeTable(await source.lines.peek(couldBeHeader(first) ? SAMPLE_LINES : 1))) return 'lines';
  notify(`${source.name} was read as a table with a header; --input-format lines reads each line as a text`);
  return 'csv';
}

function isOneDocument({ text }: Line, extension: string): boolean {
  return /^\s*(\[|\{|\[\s*\{)\s*$/.test(text) || (extension === '.json' && /^\s*\[/.test(text));
}
