import { unicodeEscape } from '../wording.js';
import { JsonNumber, type JsonValue } from './value.js';

/** Writes JSON as Python's `json.dumps` does, because Kev counts the tokens of that spelling. */
export function writeJson(value: JsonValue, indent?: number): string {
  return write(value, indent === undefined ? undefined : ' '.repeat(indent), '\n');
}

function write(value: JsonValue, step: string | undefined, margin: string): string {
  if (typeof value === 'string') return asciiString(value);
  if (value instanceof JsonNumber) return value.text;
  if (value === null || typeof value === 'boolean') return String(value);

  const inner = margin + (step ?? '');
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const entries = Array.isArray(value)
    ? value.map((item) => write(item, step, inner))
    : Array.from(value, ([key, item]) => `${asciiString(key)}: ${write(item, step, inner)}`);
  if (step === undefined || entries.length === 0) return `${open}${entries.join(', ')}${close}`;
  return `${open}${inner}${entries.join(`,${inner}`)}${margin}${close}`;
}

function asciiString(text: string): string {
  return JSON.stringify(text).replace(/[\u007f-\uffff]/g, unicodeEscape);
}
