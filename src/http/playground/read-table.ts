import { z } from 'zod';
import { KevError } from '../../core/errors.js';
import type { JsonValue } from '../../core/json/value.js';
import { limitExceeded } from '../../core/limits.js';
import { PLAYGROUND_LIMITS, type Table, type TableRow } from '../../core/playground.js';
import { parseQuestionSet } from '../../core/question-set.js';
import { render } from '../../core/render.js';
import { fewWarnings } from '../../core/warnings.js';
import { grouped } from '../../core/wording.js';
import { tidied } from '../../formats/lines.js';
import { openInput } from '../../formats/open-input.js';
import type { InputOptions, InputRow } from '../../formats/row.js';
import { encodingNamed } from '../../formats/text.js';

/** The readers insist on questions, which the page asks later. */
const ANY_SET = parseQuestionSet('{"any": {"type": "noul"}}', '');
const TEXT_COLUMN = 'text';
/** Of the reply's limit, for the columns' names and the notices. */
const SPARE_BYTES = 2 ** 20;

const settings = z.object({
  name: z.string().min(1).max(255, 'is over 255 characters; rename the file').default('the file'),
  'input-format': z
    .enum(['csv', 'tsv', 'json', 'jsonl', 'lines', 'mbox'], 'must be csv, tsv, json, jsonl, lines or mbox')
    .optional(),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, 'must be one character, and no quote or line break')
    .optional(),
  'header-line': z
    .string()
    .regex(/^[1-9]\d{0,3}$/, 'must be a line number from 1 to 9,999')
    .transform(Number)
    .optional(),
  encoding: z.string().optional(),
  sheet: z.string().optional(),
});

/** A file's rows as batch would read them, as the JSON of a `Table`. `query` holds its name and its reading settings. */
export async function readTable({ bytes, query }: { bytes: Uint8Array; query: string }): Promise<Uint8Array> {
  const { name, options } = readQuery(query);
  let notices: string[] = [];
  const input = await openInput({ name, bytes }, options, (notice) => {
    notices = fewWarnings([...notices, notice]);
  });
  checkWidth(input.header.length);
  const fields = new Fields();
  const rows: TableRow[] = [];
  let [size, isCut] = [SPARE_BYTES, false];
  for await (const found of input.rows) {
    const cells = input.isTable ? found.cells.map(tidied) : fields.cellsOf(found);
    const row = { line: found.line, cells, ...(found.content instanceof KevError && { error: found.content.message }) };
    size += Buffer.byteLength(JSON.stringify(row)) + 1;
    isCut = rows.length === PLAYGROUND_LIMITS.rows || size > PLAYGROUND_LIMITS.bytes;
    if (isCut) break;
    rows.push(row);
  }
  const columns = input.isTable ? input.header : fields.names;
  const table: Table = { columns, hasNames: input.isTable || fields.hasNames, rows, isCut, notices };
  return Buffer.from(JSON.stringify(table));
}

function readQuery(query: string): { name: string; options: InputOptions } {
  const { data, error } = settings.safeParse(Object.fromEntries(new URLSearchParams(query)));
  if (!data) throw new KevError('invalid_option', `--${String(error.issues[0]?.path[0])} ${error.issues[0]?.message}`);
  const { name, 'input-format': format, delimiter, 'header-line': headerLine, sheet } = data;
  const encoding = data.encoding === undefined ? undefined : encodingNamed(data.encoding);
  return { name, options: { set: ANY_SET, allColumns: true, format, delimiter, headerLine, encoding, sheet } };
}

/** Makes columns of the fields that rows of JSON turn out to have. */
class Fields {
  hasNames = false;
  private readonly places = new Map<string, number>();

  get names(): string[] {
    return this.places.size > 0 ? [...this.places.keys()] : [TEXT_COLUMN];
  }

  cellsOf({ content }: InputRow): string[] {
    if (content instanceof KevError) return [];
    const { state } = content;
    this.hasNames ||= state instanceof Map;
    const fields = state instanceof Map ? state : new Map<string, JsonValue>([[TEXT_COLUMN, state]]);
    const cells: string[] = [];
    for (const [name, value] of fields) {
      const place = this.places.get(name) ?? this.places.size;
      checkWidth(this.places.set(name, place).size);
      cells[place] = render(value);
    }
    return Array.from(cells, (cell) => cell ?? '');
  }
}

function checkWidth(count: number): void {
  const { columns } = PLAYGROUND_LIMITS;
  if (count <= columns) return;
  throw limitExceeded(
    'columns',
    columns,
    `the file has over ${grouped(columns)} columns, which is the limit; export fewer`,
  );
}
