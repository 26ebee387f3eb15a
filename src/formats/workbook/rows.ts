import { KevError } from '../../core/errors.js';
import { placesOf } from '../../core/names.js';
import { listed, quote } from '../../core/wording.js';
import { namesSought } from '../columns.js';
import { gridLayout } from '../layout.js';
import { SAMPLE_CHARACTERS, SAMPLE_LINES } from '../lines.js';
import { charactersIn } from '../records.js';
import { Replay } from '../replay.js';
import type { InputOptions, Notify, Rows } from '../row.js';
import type { Source } from '../source.js';
import { rowsUnder, tableOf } from '../table-rows.js';
import { Archive } from './archive.js';
import { type Book, readBook, type Sheet } from './book.js';
import { sheetRecords, withMergedCells } from './sheet.js';

/** One sheet of an .xlsx workbook, read as a table is. */
export async function workbookRows(source: Source, options: InputOptions, notify: Notify): Promise<Rows> {
  const book = await readBook(await Archive.open(source));
  const sheet = options.sheet === undefined ? await onlySheet(book) : sheetNamed(options.sheet, book);
  const records = new Replay(withMergedCells(sheetRecords(book, sheet, notify), book, sheet));
  const count = SAMPLE_LINES + (options.headerLine ?? 0);
  const sample = await records.start((first) => first.length >= count || charactersIn(first) > SAMPLE_CHARACTERS);
  if (sample.length === 0)
    throw new KevError('invalid_table', `the sheet ${quote(sheet.name)} is empty; choose another with --sheet`);
  const layout = gridLayout(sample, { ...options, names: namesSought(options) });
  return rowsUnder({ ...tableOf(layout, records, options, notify), isGrid: true }, options, notify);
}

/** Sheets that are hidden or empty are no rivals. */
async function onlySheet(book: Book): Promise<Sheet> {
  const filled: Sheet[] = [];
  for (const sheet of book.sheets.filter(({ isHidden }) => !isHidden)) {
    for await (const _ of sheetRecords(book, sheet)) {
      filled.push(sheet);
      break;
    }
  }
  if (filled.length === 1) return filled[0] as Sheet;
  const { name } = book.archive;
  if (filled.length === 0)
    throw new KevError('invalid_table', `no visible sheet of ${name} holds anything; check the file`);
  throw new KevError('invalid_table', `${name} has the sheets ${namesOf(filled)}; choose one with --sheet`);
}

function sheetNamed(wanted: string, { sheets, archive }: Book): Sheet {
  const [place = Number(wanted) - 1] = placesOf(
    wanted,
    sheets.map(({ name }) => name),
  );
  const sheet = sheets[place];
  if (sheet) return sheet;
  throw new KevError('invalid_option', `${archive.name} has no sheet ${quote(wanted)}; choose from ${namesOf(sheets)}`);
}

function namesOf(sheets: readonly Sheet[]): string {
  return listed(sheets.map(({ name }) => name));
}
