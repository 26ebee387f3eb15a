import type { AnsweredQuestion } from '../../core/answers.js';
import { attempt } from '../../core/errors.js';
import { parseJson } from '../../core/json/parse.js';
import { writeJson } from '../../core/json/write.js';
import { placesOf } from '../../core/names.js';
import type { QuestionSet } from '../../core/question-set.js';
import { render } from '../../core/render.js';
import type { Decision } from '../../core/response.js';
import type { InputRow, RowContent, Rows } from '../../formats/row.js';

/** Keeps the rows most worth labelling: those whose two likeliest options are closest, for any question. */
export class RowsToLabel {
  /** By state, so that copies of a text are listed once. */
  private kept = new Map<string, { row: InputRow; margin: number }>();

  constructor(private readonly count: number) {}

  add(row: InputRow, { questions }: Decision): void {
    const state = writeJson((row.content as RowContent).state);
    if (!this.kept.has(state)) this.kept.set(state, { row, margin: Math.min(...questions.map(marginOf)) });
    if (this.kept.size >= 2 * this.count) this.kept = new Map(this.best());
  }

  /** A table, the most useful row first, that `teach` reads with the same flags once its labels are filled in. */
  sheet({ isTable, header }: Rows, { rendered }: QuestionSet): string[][] {
    const records = this.best().map(([, { row }]) => (isTable ? row.cells : fieldsOf(row)));
    const fields = records.flatMap((record) => (record instanceof Map ? [...record.keys()] : []));
    const head = isTable ? header : [...new Set(fields)];
    const added = rendered.map(({ id }) => id).filter((id) => placesOf(id, head).length === 0);
    const cellsOf = (record: (typeof records)[number]) =>
      record instanceof Map ? head.map((name) => record.get(name) ?? '') : record;
    return [[...head, ...added], ...records.map((record) => [...cellsOf(record), ...added.map(() => '')])];
  }

  private best() {
    return [...this.kept].sort(([, a], [, b]) => a.margin - b.margin).slice(0, this.count);
  }
}

/** An answer that is marked for review comes before any that is not, however sure it sounds. */
function marginOf({ probabilities, needsReview }: AnsweredQuestion): number {
  const [first = 1, second = 0] = probabilities.toSorted((a, b) => b - a);
  return first - second - (needsReview ? 1 : 0);
}

/** A JSON line's own fields. Any other line is one text. */
function fieldsOf({ cells, content }: InputRow): Map<string, string> {
  const value = attempt(() => parseJson(cells[1] as string));
  const fields = value instanceof Map ? value : new Map([['text', (content as RowContent).state]]);
  return new Map(Array.from(fields, ([name, field]) => [name, render(field)]));
}
