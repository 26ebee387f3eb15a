import { KevError } from '../errors.js';
import { LIMITS, tooDeep, tooManyValues } from '../limits.js';
import { printable } from '../wording.js';
import { readJson } from './reader.js';
import type { JsonObject, JsonValue } from './value.js';

const REPEATED = new WeakMap<JsonObject, Set<string>>();
const NONE: ReadonlySet<string> = new Set();
const JSON_WORDS = new Map<string, JsonValue>(Object.entries({ true: true, false: false, null: null }));
const PYTHON_WORDS = new Map([...JSON_WORDS, ['NaN', null], ['Infinity', null], ['-Infinity', null]]);

/** Strict JSON. A repeated key keeps its first position and its last value, as in Python. */
export function parseJson(source: string): JsonValue {
  return parseAs(source, JSON_WORDS);
}

/** The same, but the bare NaN, Infinity and -Infinity that Python writes are null. */
export function parsePythonJson(source: string): JsonValue {
  return parseAs(source, PYTHON_WORDS);
}

/** The keys that a parsed object's text held more than once. */
export function repeatedKeys(object: JsonValue | undefined): ReadonlySet<string> {
  return (object instanceof Map && REPEATED.get(object)) || NONE;
}

function parseAs(source: string, words: ReadonlyMap<string, JsonValue>): JsonValue {
  const text = source.replace(/^\uFEFF/, '');
  const isClosed = checkExtent(text);
  return readJson(text, {
    words,
    onRepeatedKey: (object, key) => REPEATED.set(object, (REPEATED.get(object) ?? new Set<string>()).add(key)),
    unexpected: (offset, found) =>
      text.trim() === ''
        ? invalidAt(text, text.length, 'the text is empty; send one JSON object')
        : invalidAt(text, offset, `unexpected ${printable(found)}; ${remedy(text, offset, isClosed)}`),
  });
}

/** One cheap pass before the parser, which recurses. Returns whether every bracket and string is closed. */
function checkExtent(text: string): boolean {
  let depth = 0;
  let values = 1;
  let stringStart = -1;
  for (let index = 0; index < text.length; index++) {
    const character = text[index] as string;
    if (stringStart >= 0) {
      if (character === '\\') index++;
      else if (character === '"') stringStart = -1;
      // The parser would let these through.
      else if (character < ' ') throw invalidAt(text, index, controlCharacterProblem(character));
    } else if (character === '"') stringStart = index;
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{') {
      values++;
      if (++depth > LIMITS.jsonDepth) throw tooDeep();
    } else if (character === ',') values++;
    if (values > LIMITS.jsonValues) throw tooManyValues();
  }
  return depth <= 0 && stringStart < 0;
}

function controlCharacterProblem(character: string): string {
  const escaped = JSON.stringify(character).slice(1, -1);
  return `a string holds a raw line break or control character; close the string, or write it as ${escaped}`;
}

function remedy(text: string, offset: number, isClosed: boolean): string {
  const before = text.slice(0, offset).trimEnd();
  const after = text.slice(offset);
  if (/^,\s*[\]}]/.test(after) || (before.endsWith(',') && /^[\]}]/.test(after))) return 'remove the trailing comma';
  if (/^['‘’“”]/.test(after)) return 'JSON strings need straight double quotes';
  if (/^(\/[/*]|#)/.test(after)) return 'JSON has no comments';
  if (before.endsWith('}') && after.startsWith('{')) return 'add a comma, or send one JSON object at a time';
  return isClosed ? 'correct the JSON there' : 'the text ends early, so look for an unclosed bracket or quote';
}

function invalidAt(text: string, offset: number, problem: string): KevError {
  let [line, lineStart] = [1, 0];
  for (let at = 0; at < offset; at++) {
    if (text[at] !== '\n' && text[at] !== '\r') continue;
    if (text[at] === '\r' || text[at - 1] !== '\r') line++;
    lineStart = at + 1;
  }
  const column = offset - lineStart + 1;
  return new KevError('invalid_json', `invalid JSON at line ${line}, column ${column}: ${problem}`, {
    details: { line, column, offset },
  });
}
