import { z } from 'zod';
import { KevError } from '../core/errors.js';
import { PICKED, PICKED_COLUMN, type Picked } from '../core/labelling.js';
import type { Label, Questions, Setup } from '../core/playground.js';
import type { Origin } from '../formats/bytes.js';
import { openInput } from '../formats/open-input.js';
import { tableFile } from '../formats/table-line.js';
import { asHeader, cellOf, choiceNamed, fieldsOf, fits, type LabelField, setOf, valuesIn } from './fields.js';

// The CSV that `kev-serve label` writes, and that `teach` and `eval` read as it is. docs/teach.md describes it.

const VERSION = '1';
const COLUMNS = {
  version: 'kev.version',
  setup: 'kev.setup',
  earlier: 'kev.earlier:',
  unused: 'kev.unused:',
  label: '.label',
};
/** The table readers insist on questions. */
export const ANY_SET = setOf({ json: '{"any": {"type": "noul"}}', areTags: false, keys: [] });

export const setupSchema = z.object({
  questions: z.object({ json: z.string(), areTags: z.boolean(), keys: z.array(z.array(z.string())) }).optional(),
  columns: z.array(z.string()).min(1).optional(),
  maxError: z.number().min(0).lt(1).optional(),
});

export interface LabelRecord {
  /** By column, those that are no longer read among them. */
  texts: Map<string, string>;
  /** By a field's title, those that are no longer asked among them. */
  labels: Map<string, Label>;
  picked: Picked;
}

export interface LabelsFile {
  /** What the labels were made for, so that the next sitting can carry on. */
  readonly setup: Setup & { readonly columns: readonly string[] };
  /** Oldest first. */
  readonly records: LabelRecord[];
}

/** Line ends are spelled as a table's reader gives them. */
const textIn = ({ texts }: LabelRecord, name: string): string => texts.get(name)?.replace(/\r\n?/g, '\n') ?? '';

export function labelsText({ setup, records }: LabelsFile, fields: readonly LabelField[]): string {
  const { columns } = setup;
  const isAsked = ({ texts }: LabelRecord, title: string, label: Label): boolean =>
    fields.some((field) => field.title === title && fits(field, label)) && columns.some((name) => texts.get(name));
  const unused = [...new Set(records.flatMap(({ texts }) => [...texts.keys()]))].filter(
    (name) => !columns.includes(name),
  );
  const earlier = [
    ...new Set(
      records.flatMap((record) =>
        [...record.labels].flatMap(([title, label]) => (isAsked(record, title, label) ? [] : title)),
      ),
    ),
  ];
  const header = [
    ...columns,
    ...fields.map(({ name }) => name + COLUMNS.label),
    ...[PICKED_COLUMN, COLUMNS.version],
    ...earlier.map((title) => COLUMNS.earlier + title),
    ...unused.map((name) => COLUMNS.unused + name),
    COLUMNS.setup,
  ];
  const rows = records.map((record, at) => {
    const cell = (title: string, asked: boolean, write: (label: Label) => string): string => {
      const label = record.labels.get(title);
      return label && isAsked(record, title, label) === asked ? write(label) : '';
    };
    return [
      ...columns.map((name) => textIn(record, name)),
      ...fields.map((field) => cell(field.title, true, (label) => cellOf(field, label))),
      ...[record.picked, VERSION],
      ...earlier.map((title) => cell(title, false, JSON.stringify)),
      ...unused.map((name) => textIn(record, name)),
      at === 0 ? JSON.stringify(setup) : '',
    ];
  });
  return tableFile('labels.csv', [header, ...rows], true);
}

/** `questions` explain the labels if the file has lost its own. It refuses a file that it could not write back whole. */
export async function readLabelsFile(origin: Origin, questions?: Questions): Promise<LabelsFile> {
  const input = await openInput(
    origin,
    { set: ANY_SET, format: 'csv', headerLine: 1, allColumns: true },
    () => undefined,
  );
  const { header, name } = input;
  const refusal = (problem: string) => new KevError('invalid_table', `${name} ${problem}`);
  const rows: Map<string, string>[] = [];
  try {
    if (!header.includes(COLUMNS.version)) {
      throw refusal('is not a labels file of "kev-serve label"; move it, or give another with --labels');
    }
    if (new Set(header).size < header.length) throw refusal('has two columns of one name; rename one');
    for await (const { line, cells, content } of input.rows) {
      if (content instanceof KevError) throw refusal(`is damaged on line ${line}: ${content.message}`);
      const row = new Map(header.map((column, at) => [column, cells[at] ?? '']));
      if (![VERSION, ''].includes(row.get(COLUMNS.version) as string)) {
        throw refusal(`is not of version ${VERSION}, the newest that this kev-serve reads; upgrade it`);
      }
      rows.push(row);
    }
  } finally {
    input.close();
  }
  const saved: Setup = jsonIn(rows.find((row) => row.get(COLUMNS.setup))?.get(COLUMNS.setup), setupSchema) ?? {
    questions,
  };
  const fields = fieldsOf(saved.questions);
  const isText = (column: string): boolean => !column.startsWith('kev.') && !column.endsWith(COLUMNS.label);
  const columns = saved.columns?.every((each) => header.includes(each)) ? saved.columns : header.filter(isText);
  return { setup: { ...saved, columns }, records: rows.map((row) => recordOf(row, columns, fields)) };
}

function recordOf(
  row: ReadonlyMap<string, string>,
  columns: readonly string[],
  fields: readonly LabelField[],
): LabelRecord {
  const record: LabelRecord = { texts: new Map(), labels: new Map(), picked: 'unknown' };
  for (const [column, cell] of row) {
    if (columns.includes(column)) record.texts.set(column, cell);
    else if (cell.trim() === '' || column === COLUMNS.version || column === COLUMNS.setup) continue;
    else if (column === PICKED_COLUMN) record.picked = PICKED.find((each) => each === cell) ?? 'unknown';
    else if (column.startsWith(COLUMNS.earlier)) {
      const title = column.slice(COLUMNS.earlier.length);
      if (!record.labels.has(title)) record.labels.set(title, jsonIn(cell, z.array(z.string())) ?? [cell]);
    } else if (column.endsWith(COLUMNS.label)) {
      const field = fields.find(({ name }) => asHeader(name + COLUMNS.label) === column);
      const label = field ? valuesIn(field, cell).map((value) => choiceNamed(field, value) ?? value) : [cell];
      record.labels.set(field?.title ?? column.slice(0, -COLUMNS.label.length), label);
    }
    // A column that a person added is kept in the same way.
    else record.texts.set(column.replace(COLUMNS.unused, ''), cell);
  }
  return record;
}

function jsonIn<Value>(cell: string | undefined, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(cell ?? ''));
  } catch {
    return undefined;
  }
}
