import { KevError } from '../core/errors.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { contentOf, planColumns } from './columns.js';
import type { InputOptions, RowContent } from './row.js';

// What a row's JSON value asks.

/** An object with only these fields is a request without its questions. With others, "state" may be Texas. */
const ENVELOPE = ['state', 'id', 'model'];

/** With its questions or without. */
export function holdsState(value: JsonObject): boolean {
  return isRequest(value) || (value.has('state') && [...value.keys()].every((name) => ENVELOPE.includes(name)));
}

function isRequest(value: JsonObject): boolean {
  return value.has('state') && value.has('questions');
}

export function jsonContent(value: JsonValue, json: string, options: InputOptions): RowContent {
  const { set, columns } = options;
  if (value instanceof Map && isRequest(value) && !columns) {
    return { state: value.get('state') ?? null, request: { json, questions: value.get('questions') ?? null } };
  }
  if (!set) {
    const message = 'the line is not a request with "state" and "questions"; add them, or give --questions SET';
    throw new KevError('invalid_request', message);
  }
  if (value instanceof Map) return objectContent(value, options);
  if (!Array.isArray(value) || !set.columns) return { state: value };
  if (value.length !== set.columns.length) {
    const message = `the question set names ${set.columns.length} columns and this row has ${value.length}; make them agree`;
    throw new KevError('invalid_table', message);
  }
  return objectContent(new Map(set.columns.map((name, place) => [name, value[place] ?? null])), options);
}

function objectContent(fields: JsonObject, options: InputOptions): RowContent {
  const pick = (given: InputOptions): RowContent =>
    contentOf(
      [...fields.values()],
      planColumns([...fields.keys()], given, (name) => name),
    );
  if (!fields.has('state') || options.columns || options.set?.columns?.includes('state')) return pick(options);
  const whole = pick({ ...options, set: options.set && { ...options.set, columns: undefined } });
  const isEnvelope = [...(whole.state as JsonObject).keys()].every((name) => ENVELOPE.includes(name));
  return isEnvelope ? { ...whole, state: fields.get('state') ?? null } : pick(options);
}
