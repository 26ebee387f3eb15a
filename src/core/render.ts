import { isContainer, JsonNumber, type JsonValue } from './json/value.js';
import { LIMITS, limitExceeded } from './limits.js';
import { numberText } from './python-numbers.js';
import { formatCount } from './wording.js';

// What Python's lstrip removes: JavaScript's set plus U+001C to U+001F and U+0085, without U+FEFF.
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as white space
const LEADING_SPACE = /^[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+/;

/** Turns JSON values into the outline texts that Kev reads. It stops as soon as they are too long together. */
export class Renderer {
  private characters = 0;
  private parts: string[] = [];

  text(value: JsonValue): string {
    this.parts = [];
    this.write(value, 0, false);
    return this.parts.join('');
  }

  option(name: string, description: JsonValue = null): string {
    return this.text(description === null || description === '' ? name : `${name}: `) + this.text(description);
  }

  /** An item of a list starts right after its dash, so it loses its leading white space. */
  private write(value: JsonValue, depth: number, isItem: boolean): void {
    if (!isContainer(value)) {
      this.add(isItem ? scalarText(value).replace(LEADING_SPACE, '') : scalarText(value));
      return;
    }
    const newLine = `\n${'  '.repeat(depth)}`;
    let isFirst = true;
    for (const [key, item] of value.entries()) {
      const isStripped = isFirst && isItem;
      if (!isStripped) this.add(isFirst ? newLine.slice(1) : newLine);
      if (typeof key === 'number') this.add('- ');
      else this.add(`${isStripped ? key.replace(LEADING_SPACE, '') : key}:${isContainer(item) ? '\n' : ' '}`);
      this.write(item, depth + 1, typeof key === 'number');
      isFirst = false;
    }
  }

  private add(part: string): void {
    this.characters += part.length;
    if (this.characters > LIMITS.renderedCharacters) {
      const message = `the request comes to over ${formatCount(LIMITS.renderedCharacters)} characters when written out for the model; shorten or flatten it`;
      throw limitExceeded('renderedCharacters', LIMITS.renderedCharacters, message);
    }
    this.parts.push(part);
  }
}

export function render(value: JsonValue): string {
  return new Renderer().text(value);
}

function scalarText(value: null | boolean | string | JsonNumber): string {
  if (value instanceof JsonNumber) return numberText(value.text);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value ?? '';
}
