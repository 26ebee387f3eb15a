import { stringify } from 'csv-stringify/sync';
import { KevError } from '../core/errors.js';
import { asText } from '../core/spreadsheet.js';

/** One record of a CSV or TSV file, without its line break. */
export function tableLine(cells: readonly string[], delimiter: string): string {
  // Some spreadsheets also split at semicolons and tabs, which would start a new cell inside the text.
  return stringify([cells.map(asText)], { delimiter, eof: false, quoted_match: /[,;\t\r\n]/ });
}

/** A whole file, whose name chooses the delimiter. Excel reads it as UTF-8 only with a byte order mark. */
export function tableFile(path: string, rows: readonly (readonly string[])[], hasMark: boolean): string {
  const delimiter = /\.tsv$/i.test(path) ? '\t' : ',';
  return (hasMark ? '\ufeff' : '') + rows.map((cells) => `${tableLine(cells, delimiter)}\n`).join('');
}

export function checkTableName(flag: string, path: string | undefined): void {
  if (path === undefined || /\.[ct]sv$/i.test(path)) return;
  throw new KevError('invalid_option', `${flag} writes a table; give it a .csv or .tsv file`);
}
