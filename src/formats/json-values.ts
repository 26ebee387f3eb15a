import { KevError } from '../core/errors.js';
import { LIMITS, tooDeep } from '../core/limits.js';
import { quote } from '../core/wording.js';

/** A value's text, cut out of a document. */
export interface JsonSlice {
  /** The keys that lead to the array that holds it, as JSON writes them. Undefined for a value that stands alone. */
  readonly path: string | undefined;
  readonly line: number;
  /** Undefined if it is over a row's limit. */
  readonly text: string | undefined;
}

/** A key, a value or an array's item, while its end is sought. */
interface Open {
  readonly line: number;
  text: string | undefined;
  /** The brackets that are open inside it. */
  depth: number;
  inString: boolean;
  isEscaped: boolean;
}

/**
 * Cuts JSON of any size into the items of its arrays, which `parseJson` then reads one by one, exactly as written.
 * An object at the top is one value, unless `entersObjects`: then the items of the arrays inside it come, and
 * an empty slice marks its end.
 */
class JsonSplitter {
  /** The arrays and objects that have been entered, each object with its latest key. */
  private readonly entered: { readonly closer: ']' | '}'; key: string }[] = [];
  private expected: 'value' | 'key' | ':' | ',' = 'value';
  private open: Open | undefined;
  private line = 1;
  private isInFence = false;

  constructor(private readonly entersObjects: boolean) {}

  /** Yields what comes before a fault in the structure, then throws: nothing after one can be told from a piece of a row. */
  *push(piece: string): Generator<JsonSlice> {
    for (let at = 0; at < piece.length; ) {
      if (this.open) {
        const end = this.endOf(this.open, piece, at);
        const { text } = this.open;
        const isOver = text === undefined || text.length > LIMITS.requestBytes;
        this.open.text = isOver ? undefined : text + piece.slice(at, end);
        if (end === undefined) return;
        yield* this.close(this.open);
        at = end;
        continue;
      }
      const endsObject = piece[at] === '}' && this.entered.length === 1;
      if (this.step(piece[at] as string)) at++;
      if (endsObject) yield { path: undefined, line: this.line, text: '' };
    }
  }

  end(): void {
    if (this.open || this.entered.length > 0) throw this.fault('the text ends early; get the whole file');
  }

  /** Takes a character between values, or returns false at the start of one. */
  private step(character: string): boolean {
    const inside = this.entered.at(-1);
    if (character === '\n') this.line++;
    this.isInFence = character === '`' ? !inside : this.isInFence && /\w/.test(character);
    if (this.isInFence || character <= ' ') return true;
    if (character === inside?.closer && this.expected !== ':') {
      this.entered.pop();
      this.afterValue();
    } else if (this.expected === ',' || this.expected === ':') {
      if (character !== this.expected) throw this.unexpected(character);
      this.expected = character === ',' && inside?.closer === '}' ? 'key' : 'value';
    } else if (!(this.expected === 'key' ? /"/ : inside ? /[^,:\]}]/ : /[[{]/).test(character)) {
      throw this.unexpected(character);
    } else if (inside?.closer !== ']' && (character === '[' || (character === '{' && this.entersObjects))) {
      if (this.entered.push({ closer: character === '[' ? ']' : '}', key: '' }) > LIMITS.jsonDepth) throw tooDeep();
      this.expected = character === '[' ? 'value' : 'key';
    } else {
      this.open = { line: this.line, text: '', depth: 0, inString: false, isEscaped: false };
      return false;
    }
    return true;
  }

  /** Undefined if it goes on in the next piece. */
  private endOf(open: Open, piece: string, from: number): number | undefined {
    for (let at = from; at < piece.length; at++) {
      const character = piece[at] as string;
      if (open.inString) {
        if (character === '\n') throw this.fault('a string is not closed; close it, or write the line break as \\n');
        open.inString = open.isEscaped || character !== '"';
        open.isEscaped = !open.isEscaped && character === '\\';
        if (!open.inString && open.depth === 0) return at + 1;
      } else if (character === '"') open.inString = true;
      else if (character === '[' || character === '{') open.depth++;
      else if (open.depth === 0 && (character <= ' ' || ',]}'.includes(character))) return at;
      else if (character === '\n') this.line++;
      else if ((character === ']' || character === '}') && --open.depth === 0) return at + 1;
    }
    return undefined;
  }

  private *close({ line, text }: Open): Generator<JsonSlice> {
    const inside = this.entered.at(-1);
    this.open = undefined;
    if (inside && this.expected === 'key') {
      inside.key = text?.slice(1, -1) ?? '';
      this.expected = ':';
      return;
    }
    this.afterValue();
    if (inside?.closer === '}') return;
    const path =
      inside &&
      this.entered
        .map(({ key }) => key)
        .join('.')
        .slice(0, -1);
    yield { path, line, text };
  }

  private afterValue(): void {
    this.expected = this.entered.length > 0 ? ',' : 'value';
  }

  private unexpected(character: string): KevError {
    return this.fault(`unexpected ${quote(character)}; correct the JSON there`);
  }

  private fault(problem: string): KevError {
    const { line } = this;
    return new KevError('invalid_json', `invalid JSON at line ${line}: ${problem}`, { details: { line } });
  }
}

export async function* splitJson(pieces: AsyncIterable<string>, entersObjects: boolean): AsyncGenerator<JsonSlice> {
  const splitter = new JsonSplitter(entersObjects);
  for await (const piece of pieces) yield* splitter.push(piece);
  splitter.end();
}
