import { type ObjectNode, parse, type ValueNode } from '@humanwhocodes/momoa';
import { KevError, messageOf } from '../errors.js';
import { LIMITS, tooDeep, tooManyValues } from '../limits.js';
import { printable } from '../wording.js';
import { JsonNumber, type JsonObject, type JsonValue } from './value.js';

const REPEATED = new WeakMap<JsonObject, Set<string>>();
const NONE: ReadonlySet<string> = new Set();

/** Strict JSON. A repeated key keeps its first position and its last value, as in Python. */
export function parseJson(source: string): JsonValue {
  return parseAs(source, (text) => text);
}

/** The same, but the bare NaN, Infinity and -Infinity that Python writes are null. */
export function parsePythonJson(source: string): JsonValue {
  return parseAs(source, maskNonFinite);
}

/** The keys that a parsed object's text held more than once. */
export function repeatedKeys(object: JsonValue | undefined): ReadonlySet<string> {
  return (object instanceof Map && REPEATED.get(object)) || NONE;
}

function parseAs(source: string, mask: (text: string) => string): JsonValue {
  const text = source.replace(/^\uFEFF/, '');
  const isClosed = checkExtent(text);
  return toValue(parseTree(mask(text), text, isClosed), text);
}

/** Each becomes an empty list of the same length, so that errors keep their places. "null" is longer than "NaN". */
function maskNonFinite(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  let isInString = false;
  return text.replace(/\\.|"|NaN|-?Infinity/g, (found) => {
    if (found === '"') isInString = !isInString;
    return isInString || found.length < 3 ? found : `${'['.padEnd(found.length - 1)}]`;
  });
}

function parseTree(masked: string, text: string, isClosed: boolean): ValueNode {
  try {
    return parse(masked).body;
  } catch (error) {
    throw syntaxError(error, text, isClosed);
  }
}

function toValue(node: ValueNode, text: string): JsonValue {
  switch (node.type) {
    case 'Object':
      return toObject(node, text);
    case 'Array':
      // A masked NaN or Infinity.
      if (text[node.loc.start.offset] !== '[') return null;
      return node.elements.map((element) => toValue(element.value, text));
    case 'Number':
      return new JsonNumber(text.slice(node.loc.start.offset, node.loc.end.offset));
    case 'String':
    case 'Boolean':
      return node.value;
    default:
      return null;
  }
}

function toObject({ members }: ObjectNode, text: string): JsonObject {
  const object: JsonObject = new Map();
  for (const { name, value } of members) {
    const key = toValue(name as ValueNode, text) as string;
    if (object.has(key)) REPEATED.set(object, (REPEATED.get(object) ?? new Set<string>()).add(key));
    object.set(key, toValue(value, text));
  }
  return object;
}

/**
 * One cheap pass before the parser, which recurses and builds a large node for every value.
 * Returns whether every bracket and string is closed.
 */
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

function syntaxError(error: unknown, text: string, isClosed: boolean): KevError {
  if (text.trim() === '') return invalidAt(text, text.length, 'the text is empty; send one JSON object');
  const offset = Math.min((error as { offset?: number }).offset ?? text.length, text.length);
  const found = messageOf(error)
    .replace(/( found)?\.? \(\d+:\d+\)$/, '')
    .replace(/token \w+/, () => `'${text.charAt(offset)}'`)
    .slice(0, 80);
  return invalidAt(text, offset, `${printable(found.replace(/^U/, 'u'))}; ${remedy(text, offset, isClosed)}`);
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
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const line = lines.length;
  const column = (lines.at(-1) as string).length + 1;
  return new KevError('invalid_json', `invalid JSON at line ${line}, column ${column}: ${problem}`, {
    details: { line, column, offset },
  });
}
