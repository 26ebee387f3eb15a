import { attempt, KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import { counted } from '../core/wording.js';
import type { Origin } from './bytes.js';
import { fileIn } from './folder.js';
import { itemRows } from './json-items.js';
import { findJsonLayout } from './json-layout.js';
import { couldBeHeader, looksLikeTable } from './layout.js';
import { jsonRows, plainRows } from './line-rows.js';
import { type Line, readLines, SAMPLE_LINES, sampleLines } from './lines.js';
import type { InputFormat, InputOptions, InputRow, Notify, Rows } from './row.js';
import { openSource, type Source } from './source.js';
import { tableRows } from './table-rows.js';

export type Input = Rows &
  Pick<Source, 'name' | 'survey' | 'close'> & {
    /** The `line` at which the rows end, where that is known. */
    readonly lastLine: number | undefined;
  };

/** `.txt` is not here: Excel saves tables under that name too. */
const EXTENSIONS: Readonly<Record<string, InputFormat>> = {
  '.jsonl': 'json',
  '.ndjson': 'json',
  '.json': 'json',
  '.csv': 'csv',
  '.tsv': 'csv',
  '.tab': 'csv',
};

/** A fault of the whole file is thrown here. */
export async function openInput(origin: Origin, options: InputOptions, notify: Notify): Promise<Input> {
  const source = await openSource(
    typeof origin === 'string' && origin !== '-' ? await fileIn(origin) : origin,
    options,
    notify,
  );
  const { name, survey, close } = source;
  try {
    const rows = await rowsOf(source, options, notify);
    const lastLine = rows.countsItems ? undefined : survey?.lineCount;
    return { name, survey, close, ...rows, rows: countingRefusals(rows.rows, notify), lastLine };
  } catch (error) {
    close();
    throw error;
  }
}

async function* countingRefusals(rows: AsyncIterable<InputRow>, notify: Notify): AsyncGenerator<InputRow> {
  let [count, first] = [0, 0];
  for await (const row of rows) {
    if (!(row.content instanceof KevError) && row.content.isLabelRefused && count++ === 0) first = row.line;
    yield row;
  }
  if (count === 0) return;
  notify(`left out the labels of ${counted(count, 'row')} marked as rejected or skipped, first on line ${first}`);
}

async function rowsOf(source: Source, options: InputOptions, notify: Notify): Promise<Rows> {
  const { name, kind, text } = source;
  if (options.sheet !== undefined && kind !== 'workbook') {
    throw new KevError('invalid_option', `${name} is not an .xlsx workbook; leave out --sheet`);
  }
  if (kind !== 'text') {
    requireSet(name, options);
    if (kind === 'mailbox') return (await import('./mailbox.js')).mailboxRows(source, options, notify);
    return (await import('./workbook/rows.js')).workbookRows(source, options, notify);
  }
  const { lines, isWhole } = await sampleLines(text, 1);
  const [first] = lines;
  if (!first) {
    if (!isWhole) throw new KevError('invalid_table', `${name} starts with over 4 MiB of blank lines; remove them`);
    notify(`${name} is empty`);
    return plainRows(readLines(text));
  }
  if (!options.format && /^\s*<(\?xml |!doctype html|html[\s>])/i.test(first.tooLong?.start ?? first.text)) {
    throw new KevError('invalid_encoding', `${name} is XML or a web page; export its rows as CSV or .xlsx`);
  }
  const named = options.format ?? EXTENSIONS[source.extension];
  const format = named ?? (await guessFormat(source, first, options, notify));
  if (format === 'jsonl') return jsonRows(text, options, notify);
  if (format === 'json') {
    const layout = await findJsonLayout(source, first, options, notify);
    if (layout !== 'lines') return itemRows(text, layout, options, notify);
    return jsonRows(text, options, notify, !named && !!options.set && /^\s*["[]/.test(first.text));
  }
  requireSet(name, options);
  if (format !== 'lines') {
    const delimiter = options.delimiter ?? (format === 'tsv' ? '\t' : undefined);
    return tableRows(source, { ...options, delimiter }, notify);
  }
  if (options.columns) throw new KevError('invalid_option', 'plain lines have no columns; leave out --column');
  return plainRows(readLines(text));
}

function requireSet(name: string, { set }: InputOptions): void {
  if (!set)
    throw new KevError(
      'invalid_option',
      `${name} holds no questions; put one after the file, as in "Is this spam?", or give --questions FILE`,
    );
}

/** Waits for more than the first line only where it must, so that a live pipe is answered line by line. */
async function guessFormat(source: Source, first: Line, options: InputOptions, notify: Notify): Promise<InputFormat> {
  const isComment = ({ text }: Line): boolean => /^(\/[/*]|#|$)/.test(text);
  const opening = (await sampleLines(source.text, 1)).lines.find((line) => !isComment(line)) ?? first;
  const start = (first.tooLong ?? opening.tooLong)?.start ?? opening.text;
  if (/^\s*(\{\s*("|$)|\[\s*(\{\s*("|$)|\[\s*("|$)|"([^"\\]|\\.){0,999}"\s*,|\]\s*$|$))/.test(start)) return 'json';
  if (first.tooLong && /^\s*\[\s*["[{]/.test(start)) return 'json';
  if (options.columns || options.labels || options.delimiter || options.headerLine) return 'csv';
  if (/^\s*["[{]/.test(start) && !(attempt(() => parseJson(first.text)) instanceof KevError)) return 'json';
  if (!looksLikeTable(await sampleLines(source.text, couldBeHeader(first) ? SAMPLE_LINES : 1))) return 'lines';
  notify(`${source.name} was read as a table with a header; --input-format lines reads each line as a text`);
  return 'csv';
}
