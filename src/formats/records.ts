import { KevError } from '../core/errors.js';
import { LIMITS, limitExceeded } from '../core/limits.js';
import { formatCount } from '../core/wording.js';
import { CellScanner, type Scan } from './cells.js';
import { isFilled, type Line, rowTooLarge } from './lines.js';

/** A table's row before its header is known. */
export interface TableRecord {
  /** Where it starts. */
  readonly line: number;
  readonly cells: readonly string[];
  /** For a table with no such column. */
  readonly id?: string | undefined;
  readonly error?: KevError;
}

/** The delimiter of a table with one column. No line holds it. */
export const NO_DELIMITER = '\n';

/** Where such a cell ends cannot be told, so nothing after it can be trusted. */
export const BACKSLASHES = new KevError(
  'invalid_table',
  `backslashes escape its special characters, as MySQL writes them; export it with doubled quotes instead, as by FIELDS ENCLOSED BY '"' ESCAPED BY '"'`,
);

const MOST_LINES_A_ROW = 20_000;
/** Until a quote closes, nobody knows whether it holds a huge cell or other rows. This much is kept for the latter. */
const HELD = { lines: 1_000_000, characters: 64 * 2 ** 20 };

/**
 * Splits lines into records by RFC 4180, and drops blank ones. csv-parse either stops at a quote that is never closed
 * or silently joins the rows after it. Here that costs one row, and the lines after it are read again.
 */
export class RecordSplitter {
  /** The record's lines so far. Past `HELD`, only the first. */
  private lines: Line[] = [];
  private size = { lines: 0, characters: 0, lastLine: 0 };
  private scanner: CellScanner;
  /** A quote that is open before this line is known not to close. */
  private brokenUntil = 0;

  constructor(private readonly delimiter: string) {
    this.scanner = new CellScanner(delimiter);
  }

  push(line: Line): TableRecord[] {
    return this.drain([line], false);
  }

  end(): TableRecord[] {
    return this.drain([], true);
  }

  /** `stack` has the next line last. */
  private drain(stack: Line[], isEnd: boolean): TableRecord[] {
    const records: TableRecord[] = [];
    while (stack.length > 0 || (isEnd && this.lines.length > 0)) {
      const line = stack.pop();
      if (line && this.lines.length === 0 && !isFilled(line)) continue;
      const scan = line ? this.take(line) : 'broken';
      if (scan === 'open') continue;
      if (scan === 'broken') this.brokenUntil = Math.max(this.brokenUntil, this.size.lastLine);
      const record = this.recordOf(scan);
      if (record) records.push(record);
      const used = scan === 'broken' ? 1 : this.lines.length;
      for (let at = this.lines.length - 1; at >= used; at--) stack.push(this.lines[at] as Line);
      this.lines = [];
      this.size = { lines: 0, characters: 0, lastLine: 0 };
      this.scanner = new CellScanner(this.delimiter);
    }
    return records;
  }

  private take(line: Line): Scan {
    const { size, scanner } = this;
    size.lines++;
    size.lastLine = line.number;
    size.characters += line.tooLong ? LIMITS.requestBytes + 1 : line.text.length;
    if (size.lines <= HELD.lines && size.characters <= HELD.characters) this.lines.push(line);
    else this.lines.length = 1;
    if (this.isOver()) scanner.forget();
    const scan = line.tooLong ? scanner.skip(line.tooLong.quotes) : scanner.scan(line.text);
    return scan === 'open' && line.number < this.brokenUntil ? 'broken' : scan;
  }

  private recordOf(scan: Scan): TableRecord | undefined {
    const first = this.lines[0] as Line;
    const { cells } = this.scanner;
    if (scan === 'escaped') return { line: first.number, cells, error: BACKSLASHES };
    const error = scan === 'closed' ? this.excess() : first.tooLong ? rowTooLarge() : this.unclosedQuote();
    if (error) return { line: first.number, cells: first.text.split(this.delimiter), error };
    if (cells.every((cell) => cell.trim() === '')) return undefined;
    return { line: first.number, cells };
  }

  private isOver(): boolean {
    return this.size.characters > LIMITS.requestBytes || this.size.lines > MOST_LINES_A_ROW;
  }

  private excess(): KevError | undefined {
    if (!this.isOver()) return undefined;
    if (this.size.characters > LIMITS.requestBytes) return rowTooLarge();
    const message = `the row is over the limit of ${formatCount(MOST_LINES_A_ROW)} lines; shorten it`;
    return limitExceeded('rowLines', MOST_LINES_A_ROW, message);
  }

  private unclosedQuote(): KevError {
    const lost = this.lines.length < this.size.lines ? `, so nothing was read up to line ${this.size.lastLine}` : '';
    return new KevError(
      'invalid_table',
      `a quote opens a cell and is not closed${lost}; close it, and double quotes inside it`,
    );
  }
}

export async function* readRecords(lines: AsyncIterable<Line>, delimiter: string): AsyncGenerator<TableRecord> {
  const splitter = new RecordSplitter(delimiter);
  for await (const line of lines) yield* splitter.push(line).map(refusingEscapes);
  yield* splitter.end().map(refusingEscapes);
}

function refusingEscapes(record: TableRecord): TableRecord {
  if (record.error !== BACKSLASHES) return record;
  throw new KevError('invalid_table', `the table cannot be read from line ${record.line}: ${BACKSLASHES.message}`);
}

export function charactersIn(records: readonly Pick<TableRecord, 'cells'>[]): number {
  return records.reduce((sum, { cells }) => cells.reduce((inRow, cell) => inRow + cell.length, sum), 0);
}
