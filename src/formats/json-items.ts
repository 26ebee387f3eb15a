import { attempt, KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { placesOf } from '../core/names.js';
import { jsonContent } from './json-content.js';
import type { JsonLayout } from './json-layout.js';
import { type JsonSlice, splitJson } from './json-values.js';
import { rowTooLarge } from './lines.js';
import type { InputOptions, InputRow, Notify, Rows } from './row.js';

/** The items of a JSON array. Their `line` is their number, as all may be on one line. */
export function itemRows(
  text: AsyncIterable<string>,
  layout: Exclude<JsonLayout, 'lines'>,
  options: InputOptions,
  notify: Notify,
): Rows {
  async function* rows(): AsyncGenerator<InputRow> {
    let line = 0;
    let header: readonly string[] | undefined;
    for await (const slice of splitJson(text, layout !== 'top')) {
      if (layout !== 'top' && slice.path !== layout.path) continue;
      line++;
      const item = itemOf(slice);
      if (item instanceof KevError) {
        yield { line, cells: [String(line), slice.text ?? ''], content: item };
      } else if (line === 1 && isHeader(item, options)) {
        notify("the array's first item was read as the header of the others");
        header = item;
      } else {
        const value =
          header && Array.isArray(item) ? new Map(header.map((name, at) => [name, item[at] ?? null])) : item;
        const json = writeJson(value);
        const id = value instanceof Map ? value.get('id') : undefined;
        yield {
          line,
          id,
          cells: [String(line), json],
          content: attempt(() => jsonContent(value, slice.text as string, options)),
        };
      }
    }
    if (line === 0) notify('the JSON array is empty');
  }
  return { header: ['line', 'input'], isTable: false, countsItems: true, rows: rows() };
}

function itemOf({ text, line }: JsonSlice): JsonValue | KevError {
  if (text === undefined) return rowTooLarge();
  const value = attempt(() => parseJson(text));
  if (!(value instanceof KevError)) return value;
  return new KevError(
    value.code,
    value.message.replace(/at line (\d+), column \d+/, (_, inside) => `at line ${line + Number(inside) - 1}`),
  );
}

/** A spreadsheet's API gives a table as arrays. */
function isHeader(item: JsonValue, { columns, set }: InputOptions): item is string[] {
  if (!Array.isArray(item) || !item.every((cell) => typeof cell === 'string')) return false;
  return !!(columns ?? set?.columns)?.every((name) => placesOf(name, item).length > 0);
}
