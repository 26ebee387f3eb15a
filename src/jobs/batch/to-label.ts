import { attempt, KevError } from '../../core/errors.js';
import { fieldAt } from '../../core/field-path.js';
import { parseJson } from '../../core/json/parse.js';
import { isContainer } from '../../core/json/value.js';
import { placesOf } from '../../core/names.js';
import type { QuestionSet } from '../../core/question-set.js';
import { render } from '../../core/render.js';
import { labelledIds, labelNamesOf } from '../../formats/columns.js';
import { openInput } from '../../formats/open-input.js';
import type { InputRow, RowContent, Rows } from '../../formats/row.js';
import { readLabels } from '../../formats/row-labels.js';
import { keyOf, Sample, shortKey } from '../../labelling/picker.js';
import { fileSize } from '../../store/disk-usage.js';

/** The sheet that an earlier run wrote. A person may have worked on it, so all of it is kept. */
export interface EarlierSheet {
  readonly header: readonly string[];
  readonly rows: readonly (readonly string[])[];
  readonly keys: readonly number[];
  /** How many of its rows still wait for a label. */
  readonly waiting: number;
  /** Excel saved it, and needs a byte order mark to read it again. */
  readonly hasMark: boolean;
}

/** Throws, before any work is done, if the file could not be written again without loss. */
export async function readEarlierSheet(path: string, { columns }: Rows, set: QuestionSet): Promise<EarlierSheet> {
  const sheet = {
    header: [] as readonly string[],
    rows: [] as (readonly string[])[],
    keys: [] as number[],
    waiting: 0,
    hasMark: false,
  };
  if (!(await fileSize(path))) return sheet;
  const refuse = (problem: string): never => {
    const message = `--to-label adds rows to ${path}, but ${problem}; mend it, or write to another file`;
    throw new KevError('invalid_option', message);
  };
  const options = { set, columns, labels: new Map(), headerLine: 1 };
  const input = await openInput(path, options, () => undefined).catch((error: KevError) => refuse(error.message));
  try {
    if (!input.isTable) refuse('it is not a table');
    for await (const row of input.rows) {
      const read = readLabels(row, { set });
      if (read instanceof KevError) return refuse(`on its line ${row.line}, ${read.message}`);
      sheet.rows.push(row.cells);
      sheet.keys.push(shortKey(keyOf(read.state)));
      if (read.labelled.length === 0 && read.unusable.every(({ kind }) => kind === 'unlabelled')) sheet.waiting++;
    }
    return { ...sheet, header: input.header, hasMark: input.survey?.isMarkedOrLegacy === true };
  } finally {
    input.close();
  }
}

/** Draws rows at random, as `label` does, so that their labels are evidence for an error bound in any sheet. */
export class RowsToLabel {
  private readonly sample: Sample<InputRow>;

  /** `seen` has the short keys of the texts that were taught from. */
  constructor(count: number, earlier: EarlierSheet, seen: Iterable<number>) {
    this.sample = new Sample(Math.max(0, count - earlier.waiting), new Set([...seen, ...earlier.keys]));
  }

  add(row: InputRow): void {
    this.sample.add((row.content as RowContent).state, row);
  }

  /** A table that `teach` reads once its labels are filled in. The new rows come after the earlier ones. */
  sheet({ isTable, header, columns }: Rows, set: QuestionSet, earlier: EarlierSheet): string[][] {
    const records = this.sample.items().map((row) => (isTable ? row.cells : fieldsOf(row, columns)));
    const names = isTable
      ? header
      : [...new Set(records.flatMap((record) => [...(record as Map<string, string>).keys()]))];
    const head = [...earlier.header];
    // A name may be repeated, so each column takes the first place that is still free.
    const places: number[] = [];
    for (const name of names) {
      const place = head.findIndex((each, at) => each === name && !places.includes(at));
      places.push(place < 0 ? head.push(name) - 1 : place);
    }
    const hasLabelColumn = (id: string): boolean =>
      labelNamesOf({ set }).some((name) => name.includes(id) && placesOf(name, head).length > 0);
    head.push(...labelledIds({ set }).filter((id) => !hasLabelColumn(id)));
    const added = records.map((record) => {
      const cells = record instanceof Map ? names.map((name) => record.get(name)) : record;
      return head.map((_, place) => cells[places.indexOf(place)] ?? '');
    });
    return [head, ...earlier.rows.map((cells) => head.map((_, place) => cells[place] ?? '')), ...added];
  }
}

/** A JSON line's own fields, with the `columns` that were read in place of nested ones. Any other line is one text. */
function fieldsOf({ cells, content }: InputRow, columns: Rows['columns']): Map<string, string> {
  const value = attempt(() => parseJson(cells[1] as string));
  if (!(value instanceof Map)) return new Map([['text', render((content as RowContent).state)]]);
  const isRead = columns?.some((name) => fieldAt(value, name) !== undefined);
  const fields = new Map([...value].filter(([, field]) => !isRead || !isContainer(field)));
  for (const name of columns ?? []) {
    const field = fieldAt(value, name);
    if (field !== undefined && placesOf(name, [...fields.keys()]).length === 0) fields.set(name, field);
  }
  return new Map(Array.from(fields, ([name, field]) => [name, render(field)]));
}
