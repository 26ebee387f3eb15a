/** `escaped`: a backslash stands before a quote inside a quoted cell, where CSV doubles the quote. */
export type Scan = 'closed' | 'open' | 'broken' | 'escaped';

/** Splits the lines of one record into cells. */
export class CellScanner {
  readonly cells: string[] = [];
  /** The start of a quoted cell that goes on in the next line. */
  private open: string | undefined;

  constructor(private readonly delimiter: string) {}

  scan(text: string): Scan {
    for (let start = 0; start <= text.length; ) {
      const carried = this.open;
      this.open = undefined;
      const opening = afterSpaces(text, start);
      if (carried !== undefined || text[opening] === '"') {
        const from = carried === undefined ? opening + 1 : 0;
        const closing = closingQuote(text, from);
        const cell = (carried ?? '') + text.slice(from, closing).replaceAll('""', '"');
        if (closing === text.length) return this.carry(cell);
        const after = afterSpaces(text, closing + 1);
        if (after === text.length || text[after] === this.delimiter) {
          this.cells.push(cell);
          start = after + 1;
          continue;
        }
        if (text[closing - 1] === '\\') return 'escaped';
        if (carried !== undefined) return 'broken';
        // Otherwise the quotes are part of the text, as in: "Free" shipping cost me $9
      }
      const end = next(this.delimiter, text, start);
      this.cells.push(text.slice(start, end));
      start = end + 1;
    }
    return 'closed';
  }

  /** For a line that was too long to keep. */
  skip(quotes: number): Scan {
    return (quotes % 2 === 1) === (this.open !== undefined) ? 'closed' : this.carry('');
  }

  /** Drops the text of a record that is over the limit, whose end is all that is still sought. */
  forget(): void {
    this.cells.length = 0;
    this.open &&= '';
  }

  private carry(text: string): Scan {
    this.open = `${text}\n`;
    return 'open';
  }
}

/** The text's length if there is none. */
function closingQuote(text: string, from: number): number {
  let at = next('"', text, from);
  while (text[at + 1] === '"') at = next('"', text, at + 2);
  return at;
}

function next(character: string, text: string, from: number): number {
  const at = text.indexOf(character, from);
  return at < 0 ? text.length : at;
}

function afterSpaces(text: string, from: number): number {
  let at = from;
  while (text[at] === ' ') at++;
  return at;
}
