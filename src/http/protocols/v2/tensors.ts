import { KevError } from '../../../core/errors.js';
import { JsonNumber, type JsonValue } from '../../../core/json/value.js';
import { LIMITS, tooManyValues } from '../../../core/limits.js';
import { formatCount, quote } from '../../../core/wording.js';
import { checkRowCount } from '../../rows/call.js';
import { dig, invalidAt, objectAt, shapeAt, sizeOf, textAt, utf8Text } from '../../rows/json.js';
import { BYTES, DATATYPES, type Datatype } from './datatypes.js';

interface TensorHead {
  readonly name: string;
  readonly datatype: string;
  readonly shape: readonly number[];
}

export interface InputTensor extends TensorHead {
  /** Row-major. */
  readonly values: readonly JsonValue[];
}

const LENGTH_BYTES = 4;

/** `binary` is what follows the JSON: the tensors that give a `binary_data_size`, end to end, and nothing else. */
export function readTensors(inputs: readonly JsonValue[], binary: Uint8Array): InputTensor[] {
  let rest = binary;
  let elements = 0;
  const tensors = inputs.map((given, index): InputTensor => {
    const input = objectAt(given, ['inputs', index]);
    const head = {
      name: textAt(input.get('name'), ['inputs', index, 'name']),
      datatype: textAt(input.get('datatype'), ['inputs', index, 'datatype']),
      shape: shapeAt(input.get('shape'), ['inputs', index, 'shape']),
    };
    const type = DATATYPES.get(head.datatype);
    if (!type) throw fault(head, `has the datatype ${quote(head.datatype)}; use ${[...DATATYPES.keys()].join(', ')}`);
    checkRowCount(head.shape[0] ?? 1);
    elements += sizeOf(head.shape);

    const [data, size] = [dig(input, 'data'), dig(input, 'parameters', 'binary_data_size')];
    if ((data === undefined) === (size === undefined)) {
      throw fault(head, 'needs either data or parameters.binary_data_size; give one of them');
    }
    if (data !== undefined) return { ...head, values: jsonValues(head, type, data) };
    if (!(size instanceof JsonNumber && /^\d+$/.test(size.text))) {
      throw invalidAt(['inputs', index, 'parameters', 'binary_data_size'], 'must be a whole number of bytes');
    }
    const length = Number(size.text);
    if (length > rest.length) {
      const sizes = `its binary_data_size is ${formatCount(length)}, and ${formatCount(rest.length)} bytes are left`;
      throw fault(head, `is cut short: ${sizes}; send all of it, with Inference-Header-Content-Length`);
    }
    if (elements > LIMITS.jsonValues) throw tooManyValues();
    const bytes = rest.subarray(0, length);
    rest = rest.subarray(length);
    return { ...head, values: type === BYTES ? binaryTexts(head, bytes) : binaryValues(head, type, bytes) };
  });
  if (rest.length === 0) return tensors;
  const message = `${formatCount(rest.length)} bytes follow the last binary tensor; check each binary_data_size`;
  throw new KevError('invalid_request', message);
}

function jsonValues(head: TensorHead, type: Datatype, data: JsonValue): JsonValue[] {
  const list = Array.isArray(data) ? data : [data];
  const values = (list as unknown[]).flat(LIMITS.jsonDepth) as JsonValue[];
  if (values.length !== sizeOf(head.shape)) throw mismatch(head, `${formatCount(values.length)} values`);
  if (list.some(Array.isArray) && !isNestedAs(list, head.shape)) throw mismatch(head, 'data that is nested otherwise');
  return values.map((value, index) => (value === null ? null : checked(head, index, type.fromJson(value))));
}

function isNestedAs(value: JsonValue, [size, ...inner]: readonly number[]): boolean {
  if (!Array.isArray(value)) return size === undefined;
  return value.length === size && value.every((item) => isNestedAs(item, inner));
}

function binaryValues(head: TensorHead, type: Datatype, bytes: Uint8Array): JsonValue[] {
  const length = sizeOf(head.shape);
  if (bytes.length !== length * type.bytes)
    throw mismatch(head, `${formatCount(bytes.length)} bytes of ${head.datatype}`);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return Array.from({ length }, (_, index) => checked(head, index, type.fromBinary(view, index * type.bytes)));
}

function binaryTexts(head: TensorHead, bytes: Uint8Array): string[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const texts: string[] = [];
  for (let at = 0; at < bytes.length; ) {
    if (texts.length === sizeOf(head.shape)) throw mismatch(head, 'more values');
    const start = at + LENGTH_BYTES;
    at = start > bytes.length ? start : start + view.getUint32(at, true);
    if (at > bytes.length) {
      throw fault(head, `is cut short in element ${texts.length}; send each as a 4-byte length and that many bytes`);
    }
    texts.push(utf8Text(bytes.subarray(start, at), `element ${texts.length} of input ${quote(head.name)}`));
  }
  if (texts.length !== sizeOf(head.shape)) throw mismatch(head, `${formatCount(texts.length)} values`);
  return texts;
}

function checked(head: TensorHead, index: number, value: JsonValue | undefined): JsonValue {
  if (value !== undefined) return value;
  const wanted = head.datatype === 'BYTES' ? 'string' : `finite ${head.datatype} value`;
  throw fault(head, `holds no ${wanted} in element ${index}; correct it, or the datatype`);
}

function mismatch(head: TensorHead, found: string): KevError {
  return fault(head, `has the shape [${head.shape}] but ${found}; make them agree`);
}

export function fault({ name }: TensorHead, problem: string): KevError {
  return new KevError('invalid_request', `input ${quote(name)} ${problem}`);
}
