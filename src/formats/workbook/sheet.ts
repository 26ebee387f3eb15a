import { LIMITS } from '../../core/limits.js';
import { rowTooLarge } from '../lines.js';
import { charactersIn, type TableRecord } from '../records.js';
import type { Notify } from '../row.js';
import { type Book, CellText, type Sheet } from './book.js';
import { plainNumber } from './numbers.js';

const MOST_COLUMNS = 16_384;

/** The rows that hold anything. A record's line is its row's number. */
export async function* sheetRecords(book: Book, { path }: Sheet, notify?: Notify): AsyncGenerator<TableRecord> {
  const ready: TableRecord[] = [];
  const content = new CellText();
  let row = { line: 0, cells: [] as string[], characters: 0 };
  let cell = { place: -1, type: '', style: 0, hasFormula: false };
  let hasWarned = false;

  function textOf(stored: string): string {
    if (stored === '') return '';
    if (cell.type === 'b') return stored === '1' || stored === 'true' ? 'TRUE' : 'FALSE';
    if (cell.type === 'n') return (book.numberWriters[cell.style] ?? plainNumber)(stored);
    const text = cell.type === 's' ? book.strings[Number(stored)] : stored;
    if (text === undefined) throw new Error(`row ${row.line} names a text that is missing`);
    return text;
  }

  function closeCell(): void {
    const stored = content.take();
    if (cell.hasFormula && stored === '' && cell.type !== 'str' && !hasWarned) {
      hasWarned = true;
      notify?.(
        `warning: formulas with no saved result, first in row ${row.line}, were read as empty; open the workbook in a spreadsheet and save it`,
      );
    }
    const text = textOf(stored);
    row.characters += text.length;
    if (text.trim() !== '' && row.characters <= LIMITS.requestBytes) row.cells[cell.place] = text;
  }

  function closeRow(): void {
    const record = { line: row.line, cells: Array.from(row.cells, (text) => text ?? '') };
    if (row.characters > LIMITS.requestBytes) ready.push({ ...record, error: rowTooLarge() });
    else if (record.cells.length > 0) ready.push(record);
  }

  const pieces = book.archive.stream(path, {
    open(tag, { r, t = 'n', s = '0' }) {
      content.open(tag);
      if (tag === 'f') cell.hasFormula = true;
      if (tag === 'c') cell = { place: placeOf(r, cell.place), type: t, style: Number(s), hasFormula: false };
      if (tag !== 'row') return;
      row = { line: /^\d{1,9}$/.test(r ?? '') ? Number(r) : row.line + 1, cells: [], characters: 0 };
      cell.place = -1;
    },
    text: (text) => content.text(text),
    close(tag) {
      content.close(tag);
      if (tag === 'c') closeCell();
      if (tag === 'row') closeRow();
    },
  });
  for await (const _ of pieces) yield* ready.splice(0);
}

/** A merged cell's value is stored only in its first row, and a spreadsheet shows it beside them all. */
export async function* withMergedCells(
  records: AsyncIterable<TableRecord>,
  book: Book,
  { path }: Sheet,
): AsyncGenerator<TableRecord> {
  // The merges are listed after the rows, so the sheet is read twice.
  const byFirstRow = new Map<number, { place: number; lastRow: number }[]>();
  const listing = book.archive.stream(path, {
    open(tag, { ref = '' }) {
      const [, first, last] = (tag === 'mergeCell' && /^[A-Z]+(\d+):[A-Z]+(\d+)$/.exec(ref)) || [];
      if (first === last) return;
      const merges = byFirstRow.get(Number(first)) ?? [];
      byFirstRow.set(Number(first), merges);
      merges.push({ place: placeOf(ref, 0), lastRow: Number(last) });
    },
  });
  for await (const _ of listing);
  const open = new Map<number, { text: string; lastRow: number }>();
  for await (const record of records) {
    const cells = [...record.cells];
    for (const [place, { text, lastRow }] of open) {
      if (lastRow < record.line) open.delete(place);
      else cells[place] = text;
    }
    for (const { place, lastRow } of byFirstRow.get(record.line) ?? []) {
      if (cells[place]) open.set(place, { text: cells[place], lastRow });
    }
    const filled = { ...record, cells: Array.from(cells, (text) => text ?? '') };
    yield charactersIn([filled]) > LIMITS.requestBytes ? { ...record, error: rowTooLarge() } : filled;
  }
}

/** From 0, for a reference such as AB12. A cell with none follows the one before. */
function placeOf(reference: string | undefined, previous: number): number {
  const letters = /^[A-Z]+/.exec(reference ?? '')?.[0];
  const place = letters
    ? [...letters].reduce((sum, letter) => 26 * sum + letter.charCodeAt(0) - 64, 0) - 1
    : previous + 1;
  if (place >= MOST_COLUMNS) throw new Error('a cell lies past the last column');
  return place;
}
