export type Scan = 'closed' | 'open' | 'broken';

/** MySQL's escapes, which PostgreSQL's text format shares. */
const ESCAPES: Readonly<Record<string, string>> = { 0: '\0', b: '\b', n: '\n', r: '\r', t: '\t', Z: '\x1a' };
const NULL = '\\N';

/** Splits the lines of one record into cells. */
export class CellScanner {
  readonly cells: string[] = [];
  /** Something in it suggests that it was written with escapes if it is read without, or the reverse. */
  isDoubtful = false;
  /** The start of a cell that goes on in the next line. */
  private open: { readonly text: string; readonly isQuoted: boolean } | undefined;

  constructor(
    private readonly delimiter: string,
    readonly hasEscapes: boolean,
  ) {}

  scan(text: string): Scan {
    for (let start = 0; start <= text.length; ) {
      const carried = this.open;
      this.open = undefined;
      const opening = afterSpaces(text, start);
      if (carried ? carried.isQuoted : text[opening] === '"') {
        const from = carried ? 0 : opening + 1;
        const closing = this.closingQuote(text, from);
        const cell = (carried?.text ?? '') + this.unescaped(text.slice(from, closing), true);
        if (closing === text.length) return this.carry(cell, true);
        const after = afterSpaces(text, closing + 1);
        if (after === text.length || text[after] === this.delimiter) {
          this.cells.push(cell);
          start = after + 1;
          continue;
        }
        if (carried) return 'broken';
        // Otherwise the quotes are part of the text, as in: "Free" shipping cost me $9
        this.isDoubtful = true;
      }
      const end = this.next(this.delimiter, text, start);
      const written = text.slice(start, end);
      const cell = (carried?.text ?? '') + (this.hasEscapes && written === NULL ? '' : this.unescaped(written, false));
      const goesOn = end === text.length && endsInEscape(written);
      if (goesOn && this.hasEscapes) return this.carry(cell, false);
      // In a single column, any two lines would make a sound record.
      this.isDoubtful ||= !this.hasEscapes && (written === NULL || (goesOn && this.cells.length > 0));
      this.cells.push(cell);
      start = end + 1;
    }
    return 'closed';
  }

  /** For a line that was too long to keep. */
  skip(quotes: number): Scan {
    return (quotes % 2 === 1) === !!this.open?.isQuoted ? 'closed' : this.carry('', true);
  }

  /** Drops the text of a record that is over the limit, whose end is all that is still sought. */
  forget(): void {
    this.cells.length = 0;
    this.open &&= { ...this.open, text: '' };
  }

  private carry(text: string, isQuoted: boolean): Scan {
    this.open = { text: `${text}\n`, isQuoted };
    return 'open';
  }

  /** The text's length if there is none. */
  private closingQuote(text: string, from: number): number {
    let at = this.next('"', text, from);
    while (text[at + 1] === '"') at = this.next('"', text, at + 2);
    return at;
  }

  /** The first that is not escaped, or the text's length. */
  private next(character: string, text: string, from: number): number {
    let at = text.indexOf(character, from);
    while (this.hasEscapes && at >= 0 && endsInEscape(text, at)) at = text.indexOf(character, at + 1);
    return at < 0 ? text.length : at;
  }

  private unescaped(text: string, isQuoted: boolean): string {
    if (!this.hasEscapes) return isQuoted ? text.replaceAll('""', '"') : text;
    const hasEscapedQuote = text.includes('\\"');
    return text.replace(/\\(.?)|""/gs, (written, sign: string | undefined) => {
      if (sign === undefined) return isQuoted ? '"' : written;
      if (sign === '' || sign === this.delimiter || `\\"'`.includes(sign)) return sign;
      // A bare backslash, as in C:\data, is left only by writers that escape quotes alone.
      this.isDoubtful ||= ESCAPES[sign] === undefined && !hasEscapedQuote;
      return ESCAPES[sign] ?? written;
    });
  }
}

function afterSpaces(text: string, from: number): number {
  let at = from;
  while (text[at] === ' ') at++;
  return at;
}

/** Whether an odd number of backslashes comes just before `end`. */
function endsInEscape(text: string, end = text.length): boolean {
  let at = end;
  while (text[at - 1] === '\\') at--;
  return (end - at) % 2 === 1;
}
