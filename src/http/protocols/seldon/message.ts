import { KevError } from '../../../core/errors.js';
import { parsePythonJson } from '../../../core/json/parse.js';
import type { JsonObject, JsonValue } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import { type FieldPath, formatCount } from '../../../core/wording.js';
import { checkEchoed, checkRowCount } from '../../rows/call.js';
import {
  bodyText,
  type Data,
  dig,
  inRows,
  invalidAt,
  listAt,
  objectAt,
  shapeAt,
  sizeOf,
  textAt,
  verbatim,
} from '../../rows/json.js';

// The parts of a SeldonMessage. One unknown key in a reply makes Seldon's client and executor drop all of it.

const PAYLOADS = ['data', 'strData', 'jsonData', 'binData'] as const;
export type Payload = (typeof PAYLOADS)[number];
export type Encoding = 'ndarray' | 'tensor';

/** What a reply carries on from its request. Values are JSON text, so that this can cross threads. */
export interface Meta {
  readonly puid: string;
  readonly tags: ReadonlyMap<string, string>;
  readonly routing: ReadonlyMap<string, string>;
  readonly requestPath: ReadonlyMap<string, string>;
  readonly metrics: readonly string[];
}

/** JSON, or the form with a field `json` that SeldonClient posts. curl labels JSON as a form too, so the text decides. */
export function parseBody(bytes: Uint8Array): JsonValue {
  const text = bodyText(bytes);
  if (text.startsWith('--')) throw invalidAt([], 'came as multipart; send JSON, or a form with the field "json"');
  const field = /^\s*[[{]/.test(text) ? undefined : /(?:^|&)json=(.*)/s.exec(text)?.[1];
  if (field === undefined) return parsePythonJson(text);
  // `curl -d 'json={…}'` escapes nothing.
  return parsePythonJson(/^[[{]/.test(field) && field.includes('"') ? field : formValue(field));
}

function formValue(field: string): string {
  try {
    return decodeURIComponent(field.replace(/&.*/s, '').replaceAll('+', ' '));
  } catch {
    throw new KevError('invalid_encoding', 'the form field "json" is not valid UTF-8; check its % escapes');
  }
}

export function payloadOf(message: JsonObject, path: FieldPath): Payload {
  const [payload, another] = PAYLOADS.filter((name) => dig(message, name) !== undefined);
  if (payload && !another) return payload;
  throw invalidAt(path, `needs exactly one of ${PAYLOADS.join(', ')}; give one`);
}

export function readMeta(message: JsonObject, path: FieldPath): Meta {
  const meta = objectAt(message.get('meta'), [...path, 'meta'], new Map());
  const texts = (name: string): Map<string, string> => {
    const given = objectAt(meta.get(name), [...path, 'meta', name], new Map());
    checkEchoed([...path, 'meta', name], given.size);
    return new Map(Array.from(given, ([key, value]) => [key, writeJson(value)]));
  };
  const metrics = listAt(meta.get('metrics'), [...path, 'meta', 'metrics'], []);
  checkEchoed([...path, 'meta', 'metrics'], metrics.length);
  return {
    puid: textAt(meta.get('puid'), [...path, 'meta', 'puid'], ''),
    tags: texts('tags'),
    routing: texts('routing'),
    requestPath: texts('requestPath'),
    metrics: metrics.map((metric) => writeJson(metric)),
  };
}

export function metaData(meta: Meta, tags: JsonObject = new Map(), metrics: readonly Data[] = []): Data {
  const values = (texts: Meta['tags']): JsonObject =>
    new Map(Array.from(texts, ([key, json]) => [key, verbatim(json)]));
  return {
    puid: meta.puid,
    tags: new Map([...values(meta.tags), ...tags]),
    routing: meta.routing.size > 0 ? values(meta.routing) : undefined,
    requestPath: meta.requestPath.size > 0 ? values(meta.requestPath) : undefined,
    metrics: [...meta.metrics.map(verbatim), ...metrics],
  };
}

export interface Table {
  readonly encoding: Encoding;
  readonly names: readonly string[];
  /** Rows, or the values of an array that has one dimension. */
  readonly items: JsonValue[];
}

export function readTable(given: JsonValue | undefined, path: FieldPath): Table {
  const data = objectAt(given, path);
  const at = [...path, 'names'];
  const names = listAt(data.get('names'), at, []).map((name, index) => textAt(name, [...at, index]));
  const [ndarray, tensor] = [dig(data, 'ndarray'), dig(data, 'tensor')];
  if ((ndarray === undefined) === (tensor === undefined)) {
    throw invalidAt(path, 'needs either ndarray or tensor (a tftensor is not read); give one of them');
  }
  if (ndarray !== undefined) return { encoding: 'ndarray', names, items: listAt(ndarray, [...path, 'ndarray']) };
  const values = listAt(dig(tensor, 'values'), [...path, 'tensor', 'values'], []);
  const shape = shapeAt(dig(tensor, 'shape'), [...path, 'tensor', 'shape']);
  if (sizeOf(shape) !== values.length) {
    throw invalidAt(
      [...path, 'tensor'],
      `has the shape [${shape}] but ${formatCount(values.length)} values; make them agree`,
    );
  }
  const [rows, ...inner] = shape;
  if (rows === undefined || inner.length === 0) return { encoding: 'tensor', names, items: values };
  if (inner.length > 1) throw invalidAt([...path, 'tensor'], `has the shape [${shape}]; send rows and columns only`);
  checkRowCount(rows);
  return { encoding: 'tensor', names, items: inRows(values, rows) };
}

export function tableData(encoding: Encoding, names: readonly string[], rows: readonly (readonly number[])[]): Data {
  if (encoding === 'ndarray') return { names, ndarray: rows };
  return { names, tensor: { shape: [rows.length, rows[0]?.length ?? 0], values: rows.flat() } };
}
