import { attempt, KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { placesOf } from '../core/names.js';
import { jsonReader } from './json-content.js';
import type { JsonLayout } from './json-layout.js';
import { type JsonSlice, splitJson } from './json-values.js';
import { rowTooLarge, SAMPLE_CHARACTERS, SAMPLE_LINES } from './lines.js';
import type { Replay } from './replay.js';
import type { InputOptions, InputRow, Notify, Rows } from './row.js';

type ArrayLayout = Exclude<JsonLayout, 'lines'>;

/** The items of a JSON array. Their `line` is their number, as all may be on one line. */
export async function itemRows(
  text: Replay<string>,
  layout: ArrayLayout,
  options: InputOptions,
  notify: Notify,
): Promise<Rows> {
  const { read, ...columns } = jsonReader(
    await firstItems(text, layout, options.columns ? 1 : SAMPLE_LINES),
    options,
    notify,
  );
  async function* rows(): AsyncGenerator<InputRow> {
    let line = 0;
    let header: readonly string[] | undefined;
    for await (const slice of slicesOf(text, layout)) {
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
        const id = value instanceof Map ? value.get('id') : undefined;
        const content = attempt(() => read(value, slice.text as string));
        yield { line, id, cells: [String(line), writeJson(value)], content };
      }
    }
    if (line === 0) notify('the JSON array is empty');
  }
  return { header: ['line', 'input'], isTable: false, countsItems: true, ...columns, rows: rows() };
}

async function* slicesOf(text: AsyncIterable<string>, layout: ArrayLayout): AsyncGenerator<JsonSlice> {
  for await (const slice of splitJson(text, layout !== 'top')) {
    if (layout === 'top' || slice.path === layout.path) yield slice;
  }
}

async function firstItems(text: Replay<string>, layout: ArrayLayout, count: number): Promise<JsonValue[]> {
  const items: JsonValue[] = [];
  let characters = 0;
  try {
    for await (const slice of slicesOf(text.peek(), layout)) {
      const item = itemOf(slice);
      characters += slice.text?.length ?? SAMPLE_CHARACTERS;
      if (items.push(item instanceof KevError ? null : item) >= count || characters >= SAMPLE_CHARACTERS) break;
    }
  } catch (error) {
    // The rows before a fault in the JSON are answered, and then it is met again.
    if (!(error instanceof KevError && error.code === 'invalid_json')) throw error;
  }
  return items;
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
