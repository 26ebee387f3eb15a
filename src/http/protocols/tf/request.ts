import type { JsonObject, JsonValue } from '../../../core/json/value.js';
import type { ServedSet } from '../../../core/named-sets.js';
import { type FieldPath, fieldName, quote } from '../../../core/wording.js';
import {
  checkQuestions,
  checkRowCount,
  type RowCall,
  readConfig,
  type StateRow,
  type Upload,
} from '../../rows/call.js';
import { base64Text, bodyObject, dig, invalidAt, listAt, objectAt } from '../../rows/json.js';
import { namedRows, valueRow } from '../../rows/states.js';

export interface TfCall extends RowCall {
  readonly replyKey: 'predictions' | 'outputs';
}

export function readTf({ bytes, set }: Upload): TfCall {
  const body = bodyObject(bytes);
  const [instances, inputs] = [dig(body, 'instances'), dig(body, 'inputs')];
  if ((instances === undefined) === (inputs === undefined)) {
    throw invalidAt([], 'needs either "instances" (rows) or "inputs" (columns); give one of them');
  }
  const job = {
    rows: inputs === undefined ? listedRows(instances, 'instances', set) : inputRows(inputs, set),
    config: readConfig(set, objectAt(body.get('parameters'), ['parameters'], new Map()), ['parameters'], body),
  };
  checkQuestions(job, 'in parameters.questions');
  return { ...job, replyKey: inputs === undefined ? 'predictions' : 'outputs' };
}

function inputRows(inputs: JsonValue, set: ServedSet): StateRow[] {
  if (inputs instanceof Map && !isBinary(inputs)) return columnRows(inputs, set);
  return listedRows(Array.isArray(inputs) ? inputs : [inputs], 'inputs', set);
}

function listedRows(given: JsonValue | undefined, name: string, set: ServedSet): StateRow[] {
  const values = listAt(given, [name]);
  checkRowCount(values.length);
  return values.map((value, row) => valueRow(decoded(value, [name, row]), set));
}

function columnRows(inputs: JsonObject, set: ServedSet): StateRow[] {
  const columns = Array.from(inputs, ([name, given]) => ({ name, values: Array.isArray(given) ? given : [given] }));
  const [first = { name: '', values: [] }] = columns;
  checkRowCount(first.values.length);
  const uneven = columns.find(({ values }) => values.length !== first.values.length);
  if (uneven) {
    const counts = `has ${uneven.values.length} rows, and ${quote(first.name)} has ${first.values.length}`;
    throw invalidAt(['inputs', uneven.name], `${counts}; give every column one value for each row`);
  }
  const rows = first.values.map((_, row) =>
    columns.map(({ name, values }) => {
      const value = values[row] ?? null;
      // A column of the shape [N,1] is the same as one of the shape [N].
      return decoded(Array.isArray(value) && value.length === 1 ? (value[0] ?? null) : value, ['inputs', name, row]);
    }),
  );
  return namedRows([...inputs.keys()], rows, set);
}

const isBinary = (value: JsonObject): boolean => value.size === 1 && typeof value.get('b64') === 'string';

/** TensorFlow's clients may send any string as `{"b64": …}`. */
function decoded(value: JsonValue, path: FieldPath): JsonValue {
  if (Array.isArray(value)) return value.map((item) => decoded(item, path));
  if (!(value instanceof Map)) return value;
  if (isBinary(value)) return base64Text(value.get('b64') as string, fieldName([...path, 'b64']));
  return new Map(Array.from(value, ([name, item]) => [name, decoded(item, path)]));
}
