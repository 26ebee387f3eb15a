import { KevError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { isBlank, isFence, type Line, rowTooLarge } from './lines.js';

/** A table's row before its header is known. */
export interface TableRecord {
  /** Where it starts. */
  readonly line: number;
  readonly cells: readonly string[];
  readonly error?: KevError;
}

/** The delimiter of a table with one column. No line holds it. */
export const NO_DELIMITER = '\n';

const MOST_LINES_A_ROW = 20_000;

type Scan = 'closed' | 'open' | 'broken';

/**
 * Splits lines into records by RFC 4180, and drops blank ones. csv-parse either stops at a quote that is never closed
 * or silently joins the rows after it. Here that costs one row, and the lines after it are read again.
 */
export class RecordSplitter {
  private lines: Line[] = [];
  private characters = 0;
  private cells: string[] = [];
  /** The start of a quoted cell that goes on in the next line. */
  private openCell: string | undefined;

  constructor(private readonly delimiter: string) {}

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
      if (line && this.lines.length === 0 && (isBlank(line) || isFence(line))) continue;
      const scan = line ? this.take(line) : 'broken';
      if (scan === 'open') continue;
      const [first, ...others] = this.lines as [Line, ...Line[]];
      if (scan === 'broken') {
        const error = first.isTooLong ? rowTooLarge() : unclosedQuote();
        records.push({ line: first.number, cells: first.text.split(this.delimiter), error });
        stack.push(...others.reverse());
      } else if (this.cells.some((cell) => cell.trim() !== '')) records.push({ line: first.number, cells: this.cells });
      [this.lines, this.characters, this.cells, this.openCell] = [[], 0, [], undefined];
    }
    return records;
  }

  private take(line: Line): Scan {
    this.lines.push(line);
    this.characters += line.text.length;
    const isTooLarge = line.isTooLong || this.characters > LIMITS.requestBytes || this.lines.length > MOST_LINES_A_ROW;
    return isTooLarge ? 'broken' : this.scan(line.text);
  }

  private scan(text: string): Scan {
    for (let start = 0; start <= text.length; ) {
      const carried = this.openCell;
      const opening = afterSpaces(text, start);
      if (carried !== undefined || text[opening] === '"') {
        const from = carried === undefined ? opening + 1 : 0;
        const closing = closingQuote(text, from);
        const cell = (carried ?? '') + text.slice(from, closing).replaceAll('""', '"');
        this.openCell = closing === text.length ? `${cell}\n` : undefined;
        if (this.openCell !== undefined) return 'open';
        const after = afterSpaces(text, closing + 1);
        if (after === text.length || text[after] === this.delimiter) {
          this.cells.push(cell);
          start = after + 1;
          continue;
        }
        if (carried !== undefined) return 'broken';
        // Otherwise the quotes are part of the text, as in: "Free" shipping cost me $9
      }
      const next = text.indexOf(this.delimiter, start);
      const end = next < 0 ? text.length : next;
      this.cells.push(text.slice(start, end));
      start = end + 1;
    }
    return 'closed';
  }
}

export async function* readRecords(lines: AsyncIterable<Line>, delimiter: string): AsyncGenerator<TableRecord> {
  const splitter = new RecordSplitter(delimiter);
  for await (const line of lines) yield* splitter.push(line);
  yield* splitter.end();
}

function afterSpaces(text: string, from: number): number {
  let at = from;
  while (text[at] === ' ') at++;
  return at;
}

/** The text's length if there is none. */
function closingQuote(text: string, from: number): number {
  let at = text.indexOf('"', from);
  while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
  return at < 0 ? text.length : at;
}

function unclosedQuote(): KevError {
  return new KevError('invalid_table', 'a quote opens a cell and is not closed; close it, and double quotes inside it');
}
