import { JsonNumber, type JsonObject, type JsonValue } from './value.js';

// A parser that builds a syntax tree first takes most of a second and 250 MB for the largest request.

export interface ReaderOptions {
  /** Bare words and their values. */
  readonly words: ReadonlyMap<string, JsonValue>;
  onRepeatedKey(object: JsonObject, key: string): void;
  /** `found` names what stands at `offset`. */
  unexpected(offset: number, found: string): Error;
}

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /-?[A-Za-z]\w*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u(?=[\da-fA-F]{4}))/g;

/** The caller has already bounded the depth, and refused control characters in strings. */
export function readJson(text: string, { words, onRepeatedKey, unexpected }: ReaderOptions): JsonValue {
  let at = 0;

  function peek(): string | undefined {
    while (text[at] === ' ' || text[at] === '\n' || text[at] === '\r' || text[at] === '\t') at++;
    return text[at];
  }

  function take(character: string): boolean {
    if (peek() !== character) return false;
    at++;
    return true;
  }

  /** Where `pattern` ends if it starts here, or else here. */
  function endOf(pattern: RegExp): number {
    pattern.lastIndex = at;
    return pattern.test(text) ? pattern.lastIndex : at;
  }

  function fail(): never {
    if (at >= text.length) throw unexpected(text.length, 'end of input');
    const word = text.slice(at, endOf(WORD));
    if (word) throw unexpected(at, `identifier '${word.slice(0, 40)}'`);
    const character = String.fromCodePoint(text.codePointAt(at) as number);
    throw unexpected(at, /[[\]{}:,"\d]/.test(character) ? `'${character}'` : `character '${character}'`);
  }

  function value(): JsonValue {
    if (peek() === '"') return string();
    if (take('{')) return object();
    if (take('[')) return array();
    const start = at;
    at = endOf(NUMBER);
    if (at > start) return new JsonNumber(text.slice(start, at));
    const end = endOf(WORD);
    const known = words.get(text.slice(start, end));
    if (known === undefined) fail();
    at = end;
    return known;
  }

  function string(): string {
    const start = at;
    do at = text.indexOf('"', at + 1);
    while (at > 0 && isEscaped(at));
    if (at < 0) throw unexpected(text.length, 'end of input');
    const inner = text.slice(start + 1, at++);
    if (!inner.includes('\\')) return inner;
    try {
      return JSON.parse(text.slice(start, at));
    } catch {
      const bad = start + 1 + inner.replace(ESCAPE, '__').indexOf('\\');
      throw unexpected(bad, `escape '${text.slice(bad, bad + 2)}'`);
    }
  }

  function isEscaped(place: number): boolean {
    let first = place;
    while (text[first - 1] === '\\') first--;
    return (place - first) % 2 === 1;
  }

  function array(): JsonValue[] {
    const items: JsonValue[] = [];
    if (take(']')) return items;
    do items.push(value());
    while (take(','));
    return take(']') ? items : fail();
  }

  function object(): JsonObject {
    const members: JsonObject = new Map();
    if (take('}')) return members;
    do {
      const key = peek() === '"' ? string() : fail();
      if (members.has(key)) onRepeatedKey(members, key);
      members.set(key, take(':') ? value() : fail());
    } while (take(','));
    return take('}') ? members : fail();
  }

  const document = value();
  return peek() === undefined ? document : fail();
}
