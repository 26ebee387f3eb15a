import { attempt, KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonValue } from '../core/json/value.js';
import { PICKED_COLUMN } from '../core/labelling.js';
import { placesOf } from '../core/names.js';
import { unguarded } from '../core/spreadsheet.js';
import { labelNamesOf } from './columns.js';
import { jsonReader } from './json-content.js';
import type { TableRecord } from './records.js';
import type { InputOptions, InputRow, Notify, Rows } from './row.js';

/**
 * kev-serve's tables repeat a row of JSON in their `input` column. Such a table is read as that JSON, with the labels
 * of its other columns. Undefined for any other table.
 */
export function echoedJsonRows(
  {
    names,
    sample,
    records,
  }: { names: readonly string[]; sample: readonly TableRecord[]; records: AsyncIterable<TableRecord> },
  options: InputOptions,
  notify: Notify,
): Rows | undefined {
  const isOurs = names[0] === 'line' && names[1] === 'input' && names.some((name) => name.startsWith('kev.'));
  if (!isOurs || options.columns?.includes('input')) return undefined;
  const labels = labelNamesOf(options).flatMap((name) => (options.labels ? placesOf(name, names) : []));
  const jsonOf = ({ cells }: TableRecord): JsonValue | KevError => {
    const value = attempt(() => parseJson(unguarded(cells[1] ?? '')));
    if (value instanceof KevError) return value;
    const fields = value instanceof Map ? value : new Map([['state', value]]);
    return new Map([
      ...fields,
      ...labels.map((place) => [names[place] as string, unguarded(cells[place] ?? '')] as const),
    ]);
  };
  const isJson = ({ cells: [, input = ''] }: TableRecord): boolean =>
    /^\s*["[{]/.test(input) && !(attempt(() => parseJson(input)) instanceof KevError);
  if (sample.filter(isJson).length <= sample.length / 2) return undefined;
  const { read, ...columns } = jsonReader(
    sample.map(jsonOf).filter((value) => value instanceof Map),
    options,
    notify,
  );
  async function* rows(): AsyncGenerator<InputRow> {
    for await (const record of records) {
      const cells = names.map((_, place) => unguarded(record.cells[place] ?? ''));
      const value = record.error ?? jsonOf(record);
      const content = value instanceof KevError ? value : attempt(() => read(value, cells[1] as string));
      yield { line: record.line, cells, picked: cells[names.indexOf(PICKED_COLUMN)], content };
    }
  }
  return { header: names, isTable: true, ...columns, rows: rows() };
}
