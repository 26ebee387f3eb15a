import { attempt, KevError } from '../../core/errors.js';
import { parseJson } from '../../core/json/parse.js';
import type { JsonObject, JsonValue } from '../../core/json/value.js';
import { contentOf, planColumns } from './columns.js';
import { isBlank, isFence, type Line, rowTooLarge, tidied } from './lines.js';
import type { InputOptions, InputRow, RowContent, Rows } from './row.js';

// The formats with one row a line: plain text and JSON Lines.

/** An object with only these fields is a request without its questions. With others, "state" may be Texas. */
const ENVELOPE = ['state', 'id', 'model'];

export function plainRows(lines: AsyncIterable<Line>): Rows {
  return rowsOf(lines, ({ text }) => ({ content: { state: tidied(text) } }));
}

export function jsonRows(lines: AsyncIterable<Line>, options: InputOptions): Rows {
  return rowsOf(lines, ({ text, number }) => {
    const value = attempt(() => parseJson(text));
    if (value instanceof KevError) {
      return { content: new KevError(value.code, value.message.replace('at line 1,', `at line ${number},`)) };
    }
    const id = value instanceof Map ? value.get('id') : undefined;
    return { id, content: attempt(() => jsonContent(value, text, options)) };
  });
}

function rowsOf(lines: AsyncIterable<Line>, read: (line: Line) => Pick<InputRow, 'id' | 'content'>): Rows {
  async function* rows(): AsyncGenerator<InputRow> {
    for await (const line of lines) {
      if (isBlank(line) || isFence(line)) continue;
      const cells = [String(line.number), line.text];
      yield { line: line.number, cells, ...(line.isTooLong ? { content: rowTooLarge() } : read(line)) };
    }
  }
  return { header: ['line', 'input'], isTable: false, rows: rows() };
}

function jsonContent(value: JsonValue, json: string, options: InputOptions): RowContent {
  const { set, columns } = options;
  if (value instanceof Map && value.has('state') && value.has('questions') && !columns) {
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
