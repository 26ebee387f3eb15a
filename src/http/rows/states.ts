import { KevError } from '../../core/errors.js';
import type { JsonObject, JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import type { ServedSet } from '../../core/named-sets.js';
import { listed, quote } from '../../core/wording.js';
import { checkRepeated, type StateRow } from './call.js';

/** The name of a lone column that is the state itself. */
export const STATE = 'state';

/** A value is the state. The set's `columns` pick an object's fields in their order, and name a list's values. */
export function valueRow(value: JsonValue, set: ServedSet): StateRow {
  const { columns } = set;
  if (columns && value instanceof Map) return tableRow(picked(value, columns, set));
  if (columns && Array.isArray(value)) return unnamedRow(value, set);
  return { state: writeJson(value) };
}

export function namedRow(cells: JsonObject, set: ServedSet): StateRow {
  if (cells.size === 1 && cells.has(STATE)) return valueRow(cells.get(STATE) ?? null, set);
  return tableRow(set.columns ? picked(cells, set.columns, set) : cells);
}

export function namedRows(names: readonly string[], rows: readonly JsonValue[][], set: ServedSet): StateRow[] {
  checkRepeated('the names of the columns', names.join('').length * rows.length);
  return rows.map((values) => namedRow(cellsOf(names, values), set));
}

export function unnamedRow(cells: JsonValue[], set: ServedSet): StateRow {
  const { columns, name } = set;
  if (cells.length === columns?.length) return tableRow(cellsOf(columns, cells));
  const [first = null] = cells;
  if (cells.length === 1 && (!columns || typeof first === 'string')) return valueRow(first, set);
  if (!columns) return tableRow(cells);
  const message = `a row has ${cells.length} values, but the model ${quote(name)} reads ${listed(columns)}; send one value for each`;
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
  const missing = columns.find((column) => !cells.has(column));
  if (missing === undefined) return new Map(columns.map((column) => [column, cells.get(column) ?? null]));
  const message = `a row has no column ${quote(missing)}; the model ${quote(name)} reads ${listed(columns)}, so send those`;
  throw new KevError('invalid_request', message);
}

function tableRow(state: JsonValue): StateRow {
  return { state: writeJson(state), isTable: true };
}
