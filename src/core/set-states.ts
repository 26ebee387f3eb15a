// How a value that is sent to a question set becomes its state, in every protocol and in MCP.
import { attempt, KevError } from './errors.js';
import { fieldAt } from './field-path.js';
import { parseJson } from './json/parse.js';
import type { JsonObject, JsonValue } from './json/value.js';
import type { ServedSet } from './named-sets.js';
import { listed, quote } from './wording.js';

/** Many clients can send an object or an array only as its JSON text. Any other value comes back as it is. */
export function fromJsonText(value: JsonValue): JsonValue {
  const parsed = typeof value === 'string' && /^\s*[[{]/.test(value) ? attempt(() => parseJson(value)) : value;
  return parsed instanceof KevError ? value : parsed;
}

/** The set's `columns` pick an object's fields in their order, and name a list's values. */
export function stateFor(value: JsonValue, set: ServedSet): JsonValue {
  const { columns, name } = set;
  if (!columns) return value;
  const parsed = fromJsonText(value);
  if (parsed instanceof Map) return picked(parsed, columns, set);
  if (Array.isArray(parsed) && parsed.length === columns.length) return cellsOf(columns, parsed);
  if (!Array.isArray(value)) return value;
  if (value.length === 1 && typeof value[0] === 'string') return stateFor(value[0], set);
  const message = `a row has ${value.length} values, but the model ${quote(name)} reads ${listed(columns)}; send one value for each`;
  throw new KevError('invalid_request', message);
}

export function cellsOf(names: readonly string[], values: readonly JsonValue[]): JsonObject {
  const cells: JsonObject = new Map();
  for (const [place, name] of names.entries()) {
    if (cells.has(name)) throw new KevError('invalid_request', `two columns are named ${quote(name)}; rename one`);
    cells.set(name, values[place] ?? null);
  }
  return cells;
}

function picked(cells: JsonObject, columns: readonly string[], { name }: ServedSet): JsonObject {
  const missing = columns.find((column) => fieldAt(cells, column) === undefined);
  if (missing === undefined) return new Map(columns.map((column) => [column, fieldAt(cells, column) ?? null]));
  const message = `a row has no column ${quote(missing)}; the model ${quote(name)} reads ${listed(columns)}, so send those`;
  throw new KevError('invalid_request', message);
}
