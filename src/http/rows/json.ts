import { isUtf8 } from 'node:buffer';
import { decodeText } from '../../core/decode-text.js';
import { KevError } from '../../core/errors.js';
import { parsePythonJson } from '../../core/json/parse.js';
import { JsonNumber, type JsonObject, type JsonValue } from '../../core/json/value.js';
import { invalidRequest } from '../../core/request-schema.js';
import type { FieldPath } from '../../core/wording.js';

// Reading and building the JSON that wraps users' values, with their key order and number spelling kept.

/** Programs write these bodies, so one that is not Unicode is a fault to name, not an encoding to guess. */
export function bodyText(bytes: Uint8Array): string {
  const { text, assumed } = decodeText(bytes);
  if (assumed) throw new KevError('invalid_encoding', 'the body is not valid UTF-8; send it as UTF-8');
  return text;
}

export function bodyObject(bytes: Uint8Array): JsonObject {
  return objectAt(parsePythonJson(bodyText(bytes)), []);
}

export function invalidAt(path: FieldPath, message: string): KevError {
  return invalidRequest([{ path, message }]);
}

function reader<Value extends JsonValue>(wanted: string, accepts: (value: unknown) => value is Value) {
  /** `absent` stands for a field that is left out or null. */
  return (value: JsonValue | undefined, path: FieldPath, absent?: Value): Value => {
    const given = value ?? absent;
    if (accepts(given)) return given;
    throw invalidAt(path, given === undefined ? `is missing; give ${wanted}` : `must be ${wanted}`);
  };
}

export const objectAt = reader('a JSON object', (value): value is JsonObject => value instanceof Map);
export const listAt = reader('a list', (value): value is JsonValue[] => Array.isArray(value));
export const textAt = reader('a string', (value): value is string => typeof value === 'string');

/** The value at the end of a path of objects, if there is one. */
export function dig(value: JsonValue | undefined, ...names: string[]): JsonValue | undefined {
  return names.reduce((inner, name) => (inner instanceof Map ? inner.get(name) : undefined), value) ?? undefined;
}

export function shapeAt(value: JsonValue | undefined, path: FieldPath): number[] {
  const shape = listAt(value, path).map((size) => (size instanceof JsonNumber ? Number(size.text) : Number.NaN));
  if (shape.length <= 8 && shape.every((size) => Number.isSafeInteger(size) && size >= 0)) return shape;
  throw invalidAt(path, 'must be a short list of whole numbers from 0, such as [2, 1]');
}

export const sizeOf = (shape: readonly number[]): number => shape.reduce((size, each) => size * each, 1);

/** Row-major values as rows. */
export function inRows<Value>(values: readonly Value[], rows: number): Value[][] {
  const width = values.length / rows;
  return Array.from({ length: rows }, (_, row) => values.slice(row * width, (row + 1) * width));
}

/** A protobuf Struct has only doubles, so 3 arrives as 3.0, which the model would read differently. */
export function withWholeNumbers(value: JsonValue): JsonValue {
  if (value instanceof JsonNumber) return new JsonNumber(value.text.replace(/\.0+$/, ''));
  if (Array.isArray(value)) return value.map(withWholeNumbers);
  // In place, as a copy would forget which keys were repeated.
  if (value instanceof Map) for (const [key, item] of value) value.set(key, withWholeNumbers(item));
  return value;
}

/** JSON text that is written as it stands. Parsed values cannot cross threads, so they come back this way. */
export const verbatim = (json: string): JsonValue => new JsonNumber(json);

/** Plain objects are for fixed names only, and leave out what is undefined. Users' names go in Maps. */
export type Data = JsonValue | number | readonly Data[] | { readonly [name: string]: Data | undefined };

export function toJson(data: Data): JsonValue {
  if (typeof data === 'number') return new JsonNumber(String(data));
  if (typeof data !== 'object' || data === null || data instanceof Map || data instanceof JsonNumber) return data;
  if (Array.isArray(data)) return data.map(toJson);
  return new Map(Object.entries(data).flatMap(([name, item]) => (item === undefined ? [] : [[name, toJson(item)]])));
}

/** `place` names the bytes in the error. A byte order mark is no part of the text. */
export function utf8Text(bytes: Uint8Array, place: string): string {
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  throw new KevError('invalid_encoding', `${place} is not valid UTF-8; this server reads only text, so send UTF-8`);
}

export function base64Text(base64: string, place: string): string {
  const digits = base64.replace(/\s/g, '').replace(/={1,2}$/, '');
  if (!/[^\w+/-]/.test(digits) && digits.length % 4 !== 1) return utf8Text(Buffer.from(digits, 'base64'), place);
  throw new KevError('invalid_request', `${place} is not base64; encode it, or send the text as a string`);
}
