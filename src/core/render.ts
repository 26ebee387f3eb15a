import { isContainer, JsonNumber, type JsonValue } from './json/value.js';
import { numberText } from './python-numbers.js';

// What Python's lstrip removes: JavaScript's set plus U+001C to U+001F and U+0085, without U+FEFF.
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as white space
const LEADING_SPACE = /^[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+/;

/** A JSON value as the outline text that Kev reads. */
export function render(value: JsonValue, depth = 0): string {
  if (value === null) return '';
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value instanceof JsonNumber) return numberText(value.text);

  const lines = Array.isArray(value)
    ? value.map((item) => `- ${render(item, depth + 1).replace(LEADING_SPACE, '')}`)
    : Array.from(value, ([key, item]) => `${key}:${isContainer(item) ? '\n' : ' '}${render(item, depth + 1)}`);
  const margin = '  '.repeat(depth);
  return lines.map((line) => margin + line).join('\n');
}

export function renderOption(name: string, description: JsonValue = null): string {
  return description === null || description === '' ? name : `${name}: ${render(description)}`;
}
