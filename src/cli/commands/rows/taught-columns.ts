import { folded } from '../../../core/names.js';
import type { TaughtSource } from '../../../core/options.js';
import type { QuestionSet } from '../../../core/question-set.js';
import { listed } from '../../../core/wording.js';
import type { Rows } from '../../../formats/row.js';

/** How a taught file's rows were read. New rows are read alike, unless the user says otherwise. */
export interface TaughtColumns {
  readonly path: string;
  readonly columns: readonly string[] | undefined;
  /** The states were objects, and the file does not say of which columns. */
  readonly isWholeRow: boolean;
}

/** From the first of the files that teaches one of the set's questions. */
export async function taughtColumns(
  sources: readonly TaughtSource[],
  set: QuestionSet | undefined,
): Promise<TaughtColumns | undefined> {
  if (!set || sources.length === 0) return undefined;
  const taught = await (await import('../../../teaching/taught-answers.js')).TaughtFiles.read(sources);
  const file = set.rendered.map((question) => taught.fileOf(question)).find(Boolean);
  if (!file) return undefined;
  const { path, states, inputs } = file;
  // One column would make a text, and not an object.
  const fields = states === 'fields' && inputs && inputs.fields.length > 1 ? inputs.fields : undefined;
  const columns = inputs?.columns ?? fields;
  return { path, columns, isWholeRow: states === 'fields' && !columns };
}

export function columnsWarning(
  { path, columns: taught }: TaughtColumns,
  { columns, fields }: Rows,
): string | undefined {
  // A lone column is the text, whatever it is called.
  if (!taught || !columns || (taught.length === 1 && fields.length === 1)) return undefined;
  if (taught.map(folded).join('\n') === columns.map(folded).join('\n')) return undefined;
  return `${path} was taught on ${listed(taught)}, and these rows are read from ${listed(columns)}; its error bound holds only for the same kind of text`;
}
