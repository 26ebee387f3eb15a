import { attempt, KevError } from '../core/errors.js';
import { PICKED_COLUMN } from '../core/labelling.js';
import { placesOf } from '../core/names.js';
import { unguarded } from '../core/spreadsheet.js';
import { listed, quote } from '../core/wording.js';
import { dataColumns, sayChosen, textColumns, withKnownColumns } from './choose-columns.js';
import { type ColumnPlan, contentOf, labelledIds, namesSought, planColumns } from './columns.js';
import { echoedJsonRows } from './echoed-json.js';
import { LaterHeaders } from './later-headers.js';
import { findLayout, type Layout, titlesOf, usedWidth } from './layout.js';
import { readLines, SAMPLE_LINES, sampleLines, tidied } from './lines.js';
import { BACKSLASHES, readRecords, type TableRecord } from './records.js';
import type { InputOptions, InputRow, Notify, Rows } from './row.js';
import type { Source } from './source.js';
import { surveyHeaders, surveyNames } from './survey-headers.js';

/** What a spreadsheet shows, and saves, where a formula failed. */
const FORMULA_ERROR = /^#(N\/A|(REF|VALUE|DIV\/0|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?)$/;

/** Headers give the same state in any case. */
const keyOf = (name: string): string | undefined => name.toLowerCase() || undefined;

const nameOf = (cell: string): string =>
  unguarded(cell)
    .replace(/\p{Cf}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();

export interface Table {
  readonly names: readonly string[];
  /** Those under the header. */
  readonly records: AsyncIterable<TableRecord>;
  /** The first of them. */
  readonly sample: readonly TableRecord[];
  /** The columns that hold its text, where the format says so. */
  readonly textNames?: readonly string[];
  /** Its cells came split, so a row of another width is no sign of a fault. */
  readonly isGrid?: true;
}

/** A table of delimited text. */
export async function tableRows({ text }: Source, options: InputOptions, notify: Notify): Promise<Rows> {
  const sample = await sampleLines(text, SAMPLE_LINES + (options.headerLine ?? 0));
  const layout = findLayout(sample, { ...options, names: namesSought(options) });
  const records = readRecords(readLines(text), layout.delimiter);
  return rowsUnder(tableOf(layout, records, options, notify), options, notify);
}

/** Takes titles and headers out of a table's records. */
export function tableOf(layout: Layout, all: AsyncIterable<TableRecord>, options: InputOptions, notify: Notify): Table {
  const { names, headers, firstLine } = headerOf(layout, options, notify);
  const unnamedIn = ({ cells }: TableRecord): number => cells.findIndex((cell, place) => !names[place] && cell.trim());
  const unnamed = layout.records
    .filter(({ line, cells }) => line >= firstLine && cells.length <= names.length)
    .map(unnamedIn)
    .find((place) => place >= 0);
  if (unnamed !== undefined && !options.columns && !options.set?.columns) {
    notify(`column ${unnamed + 1} has no name, so the model does not read it`);
  }
  const below = new LaterHeaders(
    names,
    headers,
    layout.records.filter(({ line }) => line >= firstLine),
    notify,
  );
  async function* records(): AsyncGenerator<TableRecord> {
    for await (const record of all) {
      const row = record.line < firstLine ? undefined : below.rowOf(record);
      if (row) yield row;
    }
  }
  return { names, records: records(), sample: below.sample };
}

export function rowsUnder(table: Table, given: InputOptions, notify: Notify): Rows {
  const echoed = echoedJsonRows(table, given, notify);
  if (echoed) return echoed;
  const { names, records, isGrid } = table;
  const options = withColumns(table, given, notify);
  const plan = planColumns(names, options, keyOf);
  checkPlan(plan, names, options, notify);
  const [idPlace] = placesOf('id', names);
  const pickedPlace = names.indexOf(PICKED_COLUMN);
  const needed = [...plan.state.values()].flat();
  const lastNeeded = needed.reduce((a, b) => Math.max(a, b));
  let hasMargin = false;

  function rowOf(record: TableRecord): InputRow {
    const cells = names.map((_, place) => unguarded(record.cells[place] ?? ''));
    const values = cells.map(tidied);
    if (isTotal(values)) notify(`line ${record.line} looks like a row of totals, and was read as any other row`);
    if (isGrid && !hasMargin && usedWidth(record) > names.length) {
      hasMargin = true;
      notify(`cells to the right of the header were left out, first on line ${record.line}`);
    }
    const content = attempt(() => {
      if (record.error) throw record.error;
      const isRagged = usedWidth(record) > names.length || record.cells.length <= lastNeeded;
      if (isRagged && !isGrid) throw ragged(record, names.length);
      // Where all columns are read, one failed formula is no reason to lose the row.
      const failed =
        !options.columns && !options.set?.columns
          ? undefined
          : needed.find((place) => FORMULA_ERROR.test(values[place] as string));
      if (failed !== undefined) {
        const message = `${quote(names[failed] as string)} holds the spreadsheet's error ${values[failed]}; mend its formula`;
        throw new KevError('invalid_table', message);
      }
      return contentOf(plan.isText ? values : values.map(asField), plan, cells);
    });
    return {
      line: record.line,
      id: idPlace === undefined ? record.id : values[idPlace],
      cells,
      picked: values[pickedPlace],
      content,
    };
  }

  async function* rows(): AsyncGenerator<InputRow> {
    for await (const record of records) yield rowOf(record);
  }
  return { header: names, isTable: true, fields: names, columns: options.columns, rows: rows() };
}

/** Fills in the columns that the user did not name. */
function withColumns({ names, sample, textNames }: Table, given: InputOptions, notify: Notify): InputOptions {
  const rows = sample.filter(({ error }) => !error);
  const all = names.map((name, place) => ({ name, values: rows.map(({ cells }) => tidied(cells[place] ?? '')) }));
  const options = withKnownColumns(all, given, notify);
  if (options.columns || options.set?.columns || options.allColumns) return options;
  const chosen = textNames ?? textColumns(all, options) ?? dataColumns(all, options);
  if (chosen.length === 0) throw onlyLabels();
  sayChosen(chosen, names, options, notify);
  const columns = names.includes('kev.version') ? chosen : chosen.map((name) => name.toLowerCase());
  return { ...options, columns };
}

function onlyLabels(): KevError {
  return new KevError('invalid_table', 'the table holds only labels; add the text to decide on');
}

function headerOf(layout: Layout, { set, headerLine }: InputOptions, notify: Notify) {
  const { header, records, namesFound } = layout;
  const [first] = records;
  if (headerLine !== undefined && !header) {
    throw new KevError('invalid_table', `no row starts on line ${headerLine}; give --header-line the header's line`);
  }
  if (!header && namesFound === 0 && first && set?.columns?.length === first.cells.length) {
    notify("there is no header, so the question set's columns name the columns");
    return { names: set.columns, headers: [set.columns], firstLine: first.line };
  }
  if (!header) {
    const message = `line ${first?.line ?? 1} looks like data, not a header; add a header, give --header-line if it is one, or use --input-format lines`;
    throw new KevError('invalid_table', message);
  }
  if (header.cells.length === 1 && namesFound === 0 && headerLine === undefined) {
    notify(`${quote(header.cells[0] as string)} was read as the header; --input-format lines reads it as a text`);
  }
  const [title] = titlesOf(layout);
  if (title && headerLine === undefined) {
    notify(`the header is on line ${header.line}, so what is above it was skipped: ${quote(title.cells[0] ?? '')}`);
  }
  const lower = surveyHeaders(header, records);
  const lowerLines = lower.map(({ line }) => `line ${line}`).join(' and ');
  if (lowerLines) notify(`the header goes on in ${lowerLines}, as a survey tool writes it, so the rows start below`);
  const all = [header, ...lower];
  const [next, ...rest] = records.slice(records.indexOf(header) + all.length);
  if (next && isUnits(next, rest)) {
    notify(`line ${next.line} holds only the units of its columns, and was skipped`);
    all.push(next);
  }
  return {
    names: surveyNames(header, lower).map(nameOf),
    headers: all.map(({ cells }) => cells),
    firstLine: (all.at(-1) as TableRecord).line + 1,
  };
}

function checkPlan({ state, labels }: ColumnPlan, names: readonly string[], options: InputOptions, notify: Notify) {
  if (state.size === 0) throw onlyLabels();
  if (!options.labels) return;
  const missing = labelledIds(options).filter((id) => !labels.has(id));
  if (labels.size === 0) {
    const message = `none of the columns ${listed(names)} holds labels; name one after its question (${listed(missing)}), or give --label QUESTION=COLUMN`;
    throw new KevError('invalid_table', message);
  }
  if (missing.length > 0) notify(`no column holds labels for ${listed(missing)}; --label QUESTION=COLUMN names one`);
}

/** A spreadsheet saves true as TRUE. */
function asField(cell: string): string | boolean {
  return /^(true|false)$/i.test(cell) ? cell.toLowerCase() === 'true' : cell;
}

/** A row with nothing but short words, each over a column of numbers. */
function isUnits({ cells, error }: TableRecord, below: readonly TableRecord[]): boolean {
  const isOverNumbers = (place: number): boolean => below.every((row) => /^-?\d[\d.,]*$/.test(row.cells[place] ?? ''));
  const fits = (cell: string, place: number): boolean =>
    cell === '' || (/^\D{1,12}$/.test(cell) && isOverNumbers(place));
  return !error && below.length > 1 && cells.includes('') && cells.every(fits);
}

function isTotal([first = '', ...others]: readonly string[]): boolean {
  return /^(grand )?totals?:?$/i.test(first) && others.every((cell) => !/\p{L}/u.test(cell));
}

function ragged({ cells }: TableRecord, width: number): KevError {
  if (cells.some((cell) => cell.endsWith('\\'))) return BACKSLASHES;
  const remedy = cells.length > width ? 'put quotes around text that holds the delimiter' : 'add the missing cells';
  return new KevError('invalid_table', `the header has ${width} cells and this row has ${cells.length}; ${remedy}`);
}
