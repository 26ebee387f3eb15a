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

const NOT_ASCII = /[\u007f-\uffff]/;
const ASCII = new TextDecoder();
const HEX = '0123456789abcdef';
const [BACKSLASH, LETTER_U] = [0x5c, 0x75];

/** By bytes, since a replacement for each character of a long text would hold up the event loop. */
function asciiString(text: string): string {
  const json = JSON.stringify(text);
  if (!NOT_ASCII.test(json)) return json;
  const bytes = new Uint8Array(6 * json.length);
  let size = 0;
  for (let at = 0; at < json.length; at++) {
    const unit = json.charCodeAt(at);
    if (unit < 0x7f) bytes[size++] = unit;
    else {
      bytes[size++] = BACKSLASH;
      bytes[size++] = LETTER_U;
      for (let shift = 12; shift >= 0; shift -= 4) bytes[size++] = HEX.charCodeAt((unit >> shift) & 15);
    }
  }
  return ASCII.decode(bytes.subarray(0, size));
}

export function wholeRequest({ state, questions }: { readonly state: string; readonly questions: string }): string {
  return `{"state":${state},"questions":${questions}}`;
}
