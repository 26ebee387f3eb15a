import { JsonNumber, type JsonObject, type JsonValue } from '../../../core/json/value.js';
import type { ServedSet } from '../../../core/named-sets.js';
import { cellsOf } from '../../../core/set-states.js';
import { type FieldPath, fieldName, quote } from '../../../core/wording.js';
import { failureOf } from '../../failure.js';
import {
  type CallRow,
  checkQuestions,
  checkRowCount,
  type RowCall,
  readConfig,
  readQuestions,
  type Upload,
} from '../../rows/call.js';
import { base64Text, bodyObject, dig, invalidAt, listAt, objectAt, textAt, withWholeNumbers } from '../../rows/json.js';
import { namedRow, valueRow } from '../../rows/states.js';

export interface ClarifaiCall extends RowCall {
  /** A call for the model's signatures has no rows. */
  readonly wantsSignatures: boolean;
  /** `hasParts` marks a call with typed arguments, whose result is a part too. */
  readonly inputs: readonly { readonly id: string; readonly hasParts: boolean }[];
}

const PARAMS = ['model', 'model_version', 'output_info', 'params'];
const PREDICT_NAMES = ['predict', 'PostModelOutputs'];
const SIGNATURES = '_GET_SIGNATURES';
const MEDIA = ['image', 'video', 'audio', 'frames', 'ndarray'];

export function readClarifai({ bytes, set }: Upload): ClarifaiCall {
  const body = withWholeNumbers(bodyObject(bytes)) as JsonObject;
  const given = listAt(dig(body, 'inputs'), ['inputs']);
  checkRowCount(given.length);
  const methodPath = ['inputs', 0, 'data', 'metadata', '_method_name'];
  const method = textAt(dig(given[0], 'data', 'metadata', '_method_name'), methodPath, 'predict');
  if (method !== SIGNATURES && !PREDICT_NAMES.includes(method)) {
    throw invalidAt(methodPath, `is ${quote(method)}; use "predict", or stream from /v1/systemone/generate or /stream`);
  }
  const params = dig(body, ...PARAMS);
  const wantsSignatures = method === SIGNATURES;
  const job = {
    config: readConfig(set, objectAt(params, PARAMS, new Map()), PARAMS, body),
    rows: wantsSignatures ? [] : given.map((input, index) => rowOf(input, ['inputs', index], set)),
  };
  checkQuestions(job, `as a JSON string in ${fieldName([...PARAMS, 'questions'])}`);
  const inputs = given.map((input) => {
    const id = dig(input, 'id');
    return { id: typeof id === 'string' ? id : '', hasParts: dig(input, 'data', 'parts') !== undefined };
  });
  return { ...job, wantsSignatures, inputs };
}

function rowOf(input: JsonValue, place: FieldPath, set: ServedSet): CallRow {
  try {
    const path = [...place, 'data'];
    const data = objectAt(dig(input, 'data'), path);
    const text = textOf(data, path);
    const cells = partsOf(data, path);
    const own = cells.get('questions');
    cells.delete('questions');
    const questions = own ? readQuestions(own, [...path, 'parts', 'questions']) : undefined;
    if ((text === undefined) === (cells.size === 0)) {
      throw invalidAt(path, 'needs either text.raw or a part named "state"; give one of them');
    }
    return { ...(text === undefined ? namedRow(cells, set) : valueRow(text, set)), questions };
  } catch (error) {
    return { failure: failureOf(error) };
  }
}

function textOf(data: JsonObject, path: FieldPath): string | undefined {
  const medium = MEDIA.find((name) => dig(data, name) !== undefined);
  if (medium) throw invalidAt([...path, medium], 'is not supported; this model reads text only');
  if (dig(data, 'text') === undefined) return undefined;
  const text = objectAt(data.get('text'), [...path, 'text']);
  if (text.get('url') && !text.get('raw')) throw invalidAt([...path, 'text', 'url'], 'is never fetched; send text.raw');
  // Protobuf's JSON leaves out an empty string.
  return textAt(text.get('raw'), [...path, 'text', 'raw'], '');
}

function partsOf(data: JsonObject, path: FieldPath): JsonObject {
  const parts = listAt(data.get('parts'), [...path, 'parts'], []);
  return cellsOf(
    parts.map((part, index) => textAt(dig(part, 'id'), [...path, 'parts', index, 'id'])),
    parts.map((part, index) => argumentOf(dig(part, 'data'), [...path, 'parts', index, 'data'])),
  );
}

function argumentOf(given: JsonValue | undefined, path: FieldPath): JsonValue {
  const data = objectAt(given, path, new Map());
  const [integer, bytes] = [dig(data, 'int_value'), dig(data, 'bytes_value')];
  // Protobuf's JSON puts a 64-bit integer in a string.
  if (typeof integer === 'string' && /^-?(0|[1-9]\d*)$/.test(integer)) return new JsonNumber(integer);
  if (typeof bytes === 'string') return base64Text(bytes, fieldName([...path, 'bytes_value']));
  const value =
    ['string_value', 'int_value', 'float_value', 'bool_value', 'metadata']
      .map((name) => dig(data, name))
      .find((each) => each !== undefined) ?? textOf(data, path);
  if (value !== undefined || data.size === 0) return value ?? '';
  throw invalidAt(path, 'holds nothing that this model reads; give a string_value');
}
