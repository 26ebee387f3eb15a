import { KevError } from '../core/errors.js';
import { fieldAt } from '../core/field-path.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { placesOf } from '../core/names.js';
import { isFilled, sayChosen, textColumns, withKnownColumns } from './choose-columns.js';
import { labelNamesOf } from './columns.js';
import { pickFields } from './json-fields.js';
import type { InputOptions, Notify, RowContent, Rows } from './row.js';

// What a row's JSON value asks.

/** An object with only these fields is a request without its questions. With others, "state" may be Texas. */
const ENVELOPE = ['state', 'id', 'model'];
/** How deep into a row's objects its text is sought, and among how many fields. */
const NESTING = 3;
const MOST_FIELDS = 1000;

export interface JsonReader extends Pick<Rows, 'fields' | 'columns'> {
  read(value: JsonValue, json: string): RowContent;
}

/** With its questions or without. `labels` are the names of other fields that it may have. */
export function holdsState(value: JsonObject, labels: readonly string[] = []): boolean {
  const isKnown = (name: string): boolean => ENVELOPE.includes(name) || placesOf(name, labels).length > 0;
  return isRequest(value) || (value.has('state') && [...value.keys()].every(isKnown));
}

function isRequest(value: JsonObject): boolean {
  return value.has('state') && value.has('questions');
}

/** `sample` holds the first rows, which show the fields that hold text. */
export function jsonReader(sample: readonly JsonValue[], given: InputOptions, notify: Notify): JsonReader {
  const labels = labelNamesOf(given);
  const rows = sample.flatMap((row) =>
    row instanceof Map && !holdsState(row, labels) ? [new Map(leavesOf(row))] : [],
  );
  const fields = [...new Set(rows.flatMap((row) => [...row.keys()]))].slice(0, MOST_FIELDS);
  const all = fields.map((name) => ({ name, values: rows.map((row) => row.get(name) ?? null) }));
  const options = withKnownColumns(all, given, notify);
  const chooses = options.set && !options.columns && !options.set.columns && !options.allColumns;
  const chosen = chooses ? textColumns(all, options) : undefined;
  if (chosen) sayChosen(chosen, fields, options, notify);
  const judged = new Set(all.filter(({ values }) => values.some(isFilled)).map(({ name }) => name));
  /** A field that the first rows lack, or leave empty, is judged in each row that has it. */
  function chosenIn(value: JsonValue): string[] | undefined {
    if (!chosen || !(value instanceof Map)) return undefined;
    const late = leavesOf(value).flatMap(([name, leaf]) => (judged.has(name) ? [] : [{ name, values: [leaf] }]));
    return [...new Set([...chosen, ...(textColumns(late.slice(0, MOST_FIELDS), options) ?? [])])];
  }
  return {
    fields,
    columns: options.columns ?? chosen,
    read: (value, json) => jsonContent(value, json, options, chosenIn(value)),
  };
}

function leavesOf(object: JsonObject, prefix = '', depth = 1): [string, JsonValue][] {
  return [...object].flatMap(([key, value]): [string, JsonValue][] =>
    value instanceof Map && depth < NESTING && /^[^.[]+$/.test(key)
      ? leavesOf(value, `${prefix}${key}.`, depth + 1)
      : [[prefix + key, value]],
  );
}

function jsonContent(value: JsonValue, json: string, options: InputOptions, chosen?: readonly string[]): RowContent {
  const { set, columns } = options;
  if (value instanceof Map && isRequest(value) && !columns) {
    return { state: value.get('state') ?? null, request: { json, questions: value.get('questions') ?? null } };
  }
  if (!set) {
    const message = 'the line is not a request with "state" and "questions"; add them, or give a question';
    throw new KevError('invalid_request', message);
  }
  if (value instanceof Map) return objectContent(value, options, chosen);
  if (!Array.isArray(value) || !set.columns) return { state: value };
  if (value.length !== set.columns.length) {
    const message = `the question set names ${set.columns.length} columns and this row has ${value.length}; make them agree`;
    throw new KevError('invalid_table', message);
  }
  return pickFields(new Map(set.columns.map((name, place) => [name, value[place] ?? null])), options);
}

function objectContent(fields: JsonObject, options: InputOptions, chosen: readonly string[] = []): RowContent {
  const isNamed = options.columns || options.set?.columns?.includes('state');
  if (!isNamed && holdsState(fields, options.labels ? labelNamesOf(options) : [])) {
    const whole = pickFields(fields, { ...options, set: options.set && { ...options.set, columns: undefined } });
    return { ...whole, state: fields.get('state') ?? null };
  }
  // Rows of JSON need not be alike. One with none of the chosen fields is read whole.
  const columns = chosen.filter((name) => fieldAt(fields, name) !== undefined);
  return pickFields(fields, columns.length > 0 ? { ...options, columns } : options);
}
