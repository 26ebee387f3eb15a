import { KevError } from '../core/errors.js';
import { folded } from '../core/names.js';
import { quote } from '../core/wording.js';
import type { Line, Sample } from './lines.js';
import { NO_DELIMITER, RecordSplitter, type TableRecord } from './records.js';
import { surveyHeaders } from './survey-headers.js';

// Finds a table's delimiter and header from its first lines.

const MOST_TITLE_ROWS = 30;
const DELIMITERS = [',', ';', '\t', '|'];
/** The share of rows that must have the header's width, where nothing else says that this is a table. */
const CONVINCING = 0.8;

export interface LayoutHints {
  readonly delimiter?: string | undefined;
  readonly headerLine?: number | undefined;
  /** Names that the header probably holds. */
  readonly names: readonly string[];
}

export interface Layout {
  readonly delimiter: string;
  readonly records: readonly TableRecord[];
  /** Absent when the table seems to start with data. */
  readonly header: TableRecord | undefined;
  /** How many of the hinted names the header holds. */
  readonly namesFound: number;
  /** The share of the rows under the header that have its width. */
  readonly regularity: number;
}

/** Fails where two readings are equally good. */
export function findLayout(sample: Sample, hints: LayoutHints): Layout {
  const [best, second] = rankedLayouts(sample, hints) as [Layout, Layout?];
  if (second && best.header && widthOf(best) > 1 && compare(best, second) === 0) {
    const both = `${quote(best.delimiter)} and ${quote(second.delimiter)}`;
    throw new KevError('invalid_table', `${both} both split the header and rows evenly; choose with --delimiter`);
  }
  return withOneHeader(best, hints);
}

/** For a workbook, whose cells come split. */
export function gridLayout(records: readonly TableRecord[], hints: LayoutHints): Layout {
  return withOneHeader({ delimiter: NO_DELIMITER, ...headerAmong(records, hints) }, hints);
}

function withOneHeader(best: Layout, hints: LayoutHints): Layout {
  const upper = hints.headerLine === undefined && best.namesFound === 0 ? upperOfTwoHeaders(best) : undefined;
  if (upper !== undefined) {
    const message = `line ${upper} or line ${upper + 1} could be the header; choose with --header-line`;
    throw new KevError('invalid_table', message);
  }
  return best;
}

/** A row of names just above the header, or a full one below a header with the gaps that merged cells leave. */
function upperOfTwoHeaders({ records, header }: Layout): number | undefined {
  if (!header || surveyHeaders(header, records).length > 0) return undefined;
  const [above, below] = [-1, 1].map((step) => records.find(({ line }) => line === header.line + step));
  if (above && usedWidth(above) > 1 && isNameLike(above)) return above.line;
  const hasGap = (record: TableRecord): boolean =>
    record.cells.slice(1, usedWidth(record)).some((cell) => !cell.trim());
  return below && hasGap(header) && !hasGap(below) && isNameLike(below) ? header.line : undefined;
}

/** For input that could as well be plain lines. */
export function looksLikeTable(sample: Sample): boolean {
  const [best] = rankedLayouts(sample, { names: [] }) as [Layout];
  const { header, records, regularity } = best;
  return !!header && header !== records.at(-1) && widthOf(best) > 1 && !isProse(header) && regularity >= CONVINCING;
}

/** Whether this line alone could be a header, so that it is worth waiting for more. */
export function couldBeHeader(line: Line): boolean {
  return DELIMITERS.some((delimiter) =>
    recordsOf({ lines: [line], isWhole: true }, delimiter).some(
      (record) => usedWidth(record) > 1 && isNameLike(record) && !isProse(record),
    ),
  );
}

export function titlesOf({ records, header }: Layout): readonly TableRecord[] {
  return header ? records.slice(0, records.indexOf(header)) : [];
}

function rankedLayouts({ lines, isWhole }: Sample, hints: LayoutHints): Layout[] {
  const declared = /^"?sep=(.)"?\s*$/i.exec(lines[0]?.text ?? '')?.[1];
  const sample = { lines: lines.slice(declared ? 1 : 0), isWhole };
  const given = hints.delimiter ?? declared;
  if (given) return [layoutWith(given, sample, hints)];
  const split = DELIMITERS.map((delimiter) => layoutWith(delimiter, sample, hints)).filter(isPlausible);
  return [...split, layoutWith(NO_DELIMITER, sample, hints)].sort(compare);
}

function compare(a: Layout, b: Layout): number {
  const isSplit = (layout: Layout): number => Number(layout.delimiter !== NO_DELIMITER);
  return (
    b.namesFound - a.namesFound ||
    isSplit(b) - isSplit(a) ||
    Number(!!b.header) - Number(!!a.header) ||
    b.regularity - a.regularity ||
    widthOf(b) - widthOf(a)
  );
}

/** One column of sentences also splits at its commas, and its header then looks like a title. */
function isPlausible(layout: Layout): boolean {
  const { header, records, namesFound, regularity } = layout;
  if (widthOf(layout) < 2) return false;
  if (!header) return regularity >= CONVINCING;
  return namesFound > 0 || header === records[0] || (!isProse(header) && isRegular(layout, header));
}

/** In a short table one broken row is a large share, so there it is enough that every row splits. */
function isRegular({ records, regularity }: Layout, header: TableRecord): boolean {
  const rows = records.slice(records.indexOf(header) + 1);
  const broken = rows.filter(({ cells }) => cells.length !== header.cells.length);
  return (
    regularity >= CONVINCING || (rows.length > 1 && broken.length === 1 && rows.every((row) => usedWidth(row) > 1))
  );
}

function layoutWith(delimiter: string, sample: Sample, hints: LayoutHints): Layout {
  return { delimiter, ...headerAmong(recordsOf(sample, delimiter), hints) };
}

function headerAmong(records: readonly TableRecord[], { headerLine, names }: LayoutHints) {
  const wanted = new Set(names.map(folded));
  const namesIn = (record?: TableRecord): number =>
    new Set(record?.cells.map(folded).filter((name) => wanted.has(name))).size;
  const top = records.slice(0, MOST_TITLE_ROWS);
  const mostNames = Math.max(0, ...top.map(namesIn));
  let header: TableRecord | undefined;
  if (headerLine !== undefined) header = records.find(({ line }) => line === headerLine);
  else if (mostNames > 0) header = top.find((record) => namesIn(record) === mostNames);
  else
    header =
      top.find((record) => surveyHeaders(record, records).length > 0) ??
      guessHeader(top, commonest(records.map(usedWidth)));

  const rows = records.slice(header ? records.indexOf(header) + 1 : 0);
  const model = header ?? records[0];
  const regular = rows.filter((row) => row.cells.length === model?.cells.length).length;
  const regularity = rows.length === 0 ? 1 : regular / rows.length;
  return { records, header, namesFound: namesIn(header), regularity };
}

/** The first row that is as wide as most. Titles are narrower, or hold dates and captions. */
function guessHeader(top: readonly TableRecord[], usualWidth: number): TableRecord | undefined {
  const isCaption = ({ cells: [first = ''] }: TableRecord): boolean => /^#\s|:\s*$/.test(first);
  const wide = top.find((record) => usedWidth(record) >= usualWidth && !isCaption(record));
  if (!wide || isNameLike(wide)) return wide;
  // The rows may be the wider for their unquoted commas.
  return top.slice(0, top.indexOf(wide)).findLast((record) => !isCaption(record) && isNameLike(record));
}

function recordsOf({ lines, isWhole }: Sample, delimiter: string): TableRecord[] {
  const splitter = new RecordSplitter(delimiter);
  const records = lines.flatMap((line) => splitter.push(line));
  // A cell that is open at the end of a sample may close later, and its lines are no rows to judge by.
  return isWhole || records.length === 0 ? records.concat(splitter.end()) : records;
}

function isNameLike({ cells, error }: TableRecord): boolean {
  const filled = cells.map((cell) => cell.trim()).filter(Boolean);
  const isSentence = (cell: string): boolean => /[.!]$/.test(cell) && cell.split(' ').length > 3;
  const isDate = (cell: string): boolean => /^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}/.test(cell);
  return !error && !/^[-+]?[\d.,]+$/.test(filled[0] ?? '') && !filled.some((cell) => isSentence(cell) || isDate(cell));
}

/** In sentences, a space follows every comma. */
function isProse({ cells }: TableRecord): boolean {
  return cells.slice(1).every((cell) => cell.startsWith(' '));
}

function widthOf({ header, records }: Layout): number {
  return (header ?? records[0])?.cells.length ?? 0;
}

/** Up to the last cell that holds anything. */
export function usedWidth({ cells }: TableRecord): number {
  return cells.findLastIndex((cell) => cell.trim() !== '') + 1;
}

/** The larger, in a tie. */
function commonest(values: readonly number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a, aCount], [b, bCount]) => bCount - aCount || b - a)[0]?.[0] ?? 0;
}
