import type { JsonObject, JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import type { ServedSet } from '../../core/named-sets.js';
import { cellsOf, stateFor } from '../../core/set-states.js';
import { checkRepeated, type StateRow } from './call.js';

/** The name of a lone column that is the state itself. */
export const STATE = 'state';

export function valueRow(value: JsonValue, set: ServedSet): StateRow {
  const state = stateFor(value, set);
  return set.columns && state instanceof Map ? tableRow(state) : { state: writeJson(state) };
}

export function namedRow(cells: JsonObject, set: ServedSet): StateRow {
  if (cells.size === 1 && cells.has(STATE)) return valueRow(cells.get(STATE) ?? null, set);
  return tableRow(stateFor(cells, set));
}

export function namedRows(names: readonly string[], rows: readonly JsonValue[][], set: ServedSet): StateRow[] {
  checkRepeated('the names of the columns', names.join('').length * rows.length);
  return rows.map((values) => namedRow(cellsOf(names, values), set));
}

export function unnamedRow(cells: JsonValue[], set: ServedSet): StateRow {
  if (set.columns) return valueRow(cells, set);
  return cells.length === 1 ? valueRow(cells[0] ?? null, set) : tableRow(cells);
}

function tableRow(state: JsonValue): StateRow {
  return { state: writeJson(state), isTable: true };
}
