import { KevError } from '../../../core/errors.js';
import { parseJson, parsePythonJson } from '../../../core/json/parse.js';
import type { JsonObject, JsonValue } from '../../../core/json/value.js';
import type { ServedSet, SetQuestions } from '../../../core/named-sets.js';
import { formatCount, listed, quote } from '../../../core/wording.js';
import {
  checkQuestions,
  type RowCall,
  readConfig,
  readQuestions,
  type StateRow,
  type Upload,
  within,
} from '../../rows/call.js';
import { bodyObject, dig, inRows, invalidAt, listAt, objectAt, sizeOf, textAt } from '../../rows/json.js';
import { namedRows, unnamedRow, valueRow } from '../../rows/states.js';
import { outputsOf } from './outputs.js';
import { fault, type InputTensor, readTensors } from './tensors.js';

export interface V2Call extends RowCall {
  readonly outputs: readonly { readonly name: string; readonly isBinary: boolean }[];
}

const QUESTIONS = 'questions';
const STATE_JSON = 'state_json';

/** `jsonLength` is the header that says where the JSON ends and binary tensors start. */
export function readV2({ bytes, set, jsonLength }: Upload & { readonly jsonLength: string | undefined }): V2Call {
  const end = jsonEnd(jsonLength, bytes.length);
  const body = bodyObject(bytes.subarray(0, end));
  const tensors = readTensors(listAt(body.get('inputs'), ['inputs']), bytes.subarray(end));
  const [asking, repeated] = tensors.filter(({ name }) => name === QUESTIONS);
  if (repeated) throw fault(repeated, 'is given twice; send it once');
  const columns = tensors.filter((tensor) => tensor !== asking);
  let rows = rowsOf(columns, set);
  let config = readConfig(set, objectAt(body.get('parameters'), ['parameters'], new Map()), ['parameters'], body);
  const asked = asking ? questionsOf(asking, rows.length) : [];
  const variesByRow = asked.some((questions) => questions !== asked[0]);
  if (variesByRow) rows = rows.map((row, index) => ({ ...row, questions: asked[index] }));
  if (asking) config = { ...config, questions: variesByRow ? undefined : asked[0], hasOwnQuestions: true };

  const job = { id: textAt(body.get('id'), ['id'], '') || undefined, config, rows };
  checkQuestions(job, 'as JSON in parameters.questions or in a BYTES input named "questions"');
  return { ...job, outputs: chosenOutputs(body, config.questions) };
}

function jsonEnd(header: string | undefined, bodyBytes: number): number {
  if (header === undefined) return bodyBytes;
  if (/^\d+$/.test(header) && Number(header) > 0 && Number(header) <= bodyBytes) return Number(header);
  const problem = `Inference-Header-Content-Length is ${quote(header)}, and the body has ${formatCount(bodyBytes)} bytes`;
  throw new KevError('invalid_request', `${problem}; give the length of the JSON that starts it`);
}

function rowsOf(columns: readonly InputTensor[], set: ServedSet): StateRow[] {
  const [first] = columns;
  if (!first) throw invalidAt(['inputs'], 'holds no text; send an input named "state", or one for each column');
  const count = first.shape[0] ?? 1;
  const width = sizeOf(first.shape.slice(1));
  if (columns.length === 1 && width > 1 && width === set.columns?.length) {
    return inRows(first.values, count).map((cells) => unnamedRow(cells, set));
  }
  for (const column of columns) {
    checkOneValueARow(column, count);
    if (column.name === STATE_JSON && columns.length > 1)
      throw fault(column, 'is all that the model reads; send no other column');
  }
  if (first.name === STATE_JSON) {
    return first.values.map((value, row) => valueRow(parsedElement(first, value, row, parsePythonJson), set));
  }
  const names = columns.map(({ name }) => name);
  const rows = first.values.map((_, row) => columns.map(({ values }) => values[row] ?? null));
  return namedRows(names, rows, set);
}

function checkOneValueARow(tensor: InputTensor, rows: number): void {
  const { shape, values } = tensor;
  if ((shape[0] ?? 1) === rows && values.length === rows) return;
  throw fault(tensor, `has the shape [${shape}]; give one value for each row, as [${rows}] or [${rows},1]`);
}

/** One for all rows, or one for each. Equal texts give the same object. */
function questionsOf(tensor: InputTensor, rows: number): SetQuestions[] {
  if (tensor.values.length !== 1) checkOneValueARow(tensor, rows);
  const read = new Map<JsonValue, SetQuestions>();
  return tensor.values.map((value, row) => {
    const questions =
      read.get(value) ?? parsedElement(tensor, value, row, (json) => readQuestions(parseJson(json), []));
    read.set(value, questions);
    return questions;
  });
}

function parsedElement<Result>(tensor: InputTensor, value: JsonValue, row: number, parse: (json: string) => Result) {
  if (typeof value !== 'string') throw fault(tensor, 'must hold JSON text; send it as BYTES');
  return within(`row ${row} of input ${quote(tensor.name)}`, () => parse(value));
}

function chosenOutputs(body: JsonObject, questions: SetQuestions | undefined): V2Call['outputs'] {
  const known = outputsOf(questions?.rendered);
  const isBinary = dig(body, 'parameters', 'binary_data_output') === true;
  const asked = listAt(body.get('outputs'), ['outputs'], []);
  if (asked.length === 0) return Array.from(known.keys(), (name) => ({ name, isBinary }));
  const chosen = asked.map((output, index) => {
    const name = textAt(objectAt(output, ['outputs', index]).get('name'), ['outputs', index, 'name']);
    if (!known.has(name)) {
      const remedy = questions
        ? `choose from ${listed(known.keys())}`
        : 'with questions that vary by row, use "predict"';
      throw new KevError('invalid_request', `there is no output ${quote(name)}; ${remedy}`);
    }
    if (dig(output, 'parameters', 'classification') !== undefined) {
      throw invalidAt(
        ['outputs', index, 'parameters', 'classification'],
        'is not supported; ask for the probabilities',
      );
    }
    return [name, { name, isBinary: (dig(output, 'parameters', 'binary_data') ?? isBinary) === true }] as const;
  });
  return [...new Map(chosen).values()];
}
