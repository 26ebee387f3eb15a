import { KevError } from '../../core/errors.js';
import { NONE_OF_THESE, type Picked } from '../../core/labelling.js';
import { folded } from '../../core/names.js';
import type { Discard, Label, LabelSource, SourceValue, Texts } from '../../core/playground.js';
import { quote } from '../../core/wording.js';
import { choiceNamed, type LabelField, valuesIn } from '../../labelling/fields.js';
import { idOf, type LabelSheet } from '../../labelling/label-sheet.js';
import { Inbox } from './inbox.js';

// Labels that come from a column of the file, or from a question or option that is no longer asked.

const MOST_VALUES = 1000;
const SAMPLE_ROWS = 200;

export interface Found {
  readonly texts: Texts;
  readonly values: Label;
  readonly picked: Picked;
  /** Takes it away from where it was. */
  remove?(): void;
}

export async function findLabels(
  inbox: Inbox,
  sheet: LabelSheet,
  field: LabelField,
  { kind, name }: LabelSource,
): Promise<Found[]> {
  if (kind === 'earlier') {
    return (sheet.earlier().get(name) ?? []).map((record) => ({
      texts: sheet.textsIn(record),
      values: record.labels.get(name) as Label,
      picked: record.picked,
      remove: () => record.labels.delete(name),
    }));
  }
  if (inbox.columns.some((column) => folded(column) === folded(name))) {
    throw new KevError(
      'invalid_option',
      `${quote(name)} is read as text, so it cannot hold labels; choose the text columns without it`,
    );
  }
  if (!inbox.choosable.some((column) => folded(column) === folded(name))) await inbox.file.read([name]);
  const cells = new Map(
    (await Inbox.tryRead(inbox.file, [name]))?.items.map(({ line, texts }) => [line, texts[0]?.[1]]),
  );
  // The file may have been replaced since it was read, and then its lines hold other texts.
  const { items } = await Inbox.readAsBefore(inbox.file, inbox.table.columns);
  return items.flatMap(({ line, texts }) => {
    const cell = cells.get(line)?.trim();
    return cell ? { texts, values: valuesIn(field, cell), picked: 'unknown' } : [];
  });
}

const named = (values: Label): Label => (values.length > 0 ? values : [NONE_OF_THESE]);

/** The different values, the commonest first, each with the choice that it seems to name. */
export function valuesOf(found: readonly Found[], field: LabelField): SourceValue[] {
  const counts = new Map<string, number>();
  for (const { values } of found) for (const value of named(values)) counts.set(value, (counts.get(value) ?? 0) + 1);
  if (counts.size > MOST_VALUES) {
    throw new KevError(
      'invalid_label',
      `the column has over ${MOST_VALUES} different values; choose one that holds labels`,
    );
  }
  // A scale's bare numbers could count from 0 or from 1, and only a 0 tells which.
  const isUnsure = (value: string): boolean =>
    field.type === 'score' && /^\d+(\.0+)?$/.test(value) && !counts.has('0') && !field.choices.includes(value);
  const choiceOf = (value: string) =>
    field.choices.includes(value) ? value : isUnsure(value) ? undefined : choiceNamed(field, value);
  return [...counts]
    .sort((a, b) => b[1] - a[1])
    .map(([value, rows]) => ({ value, rows, choice: choiceOf(value) ?? null }));
}

/** A text that has a label keeps it. Gives the number of labels that were added. */
export function takeLabels(
  sheet: LabelSheet,
  found: readonly Found[],
  field: LabelField,
  meanings: ReadonlyMap<string, string>,
): number {
  const place = sheet.fields.indexOf(field);
  let taken = 0;
  for (const { texts, values, picked, remove } of found) {
    const names = [...new Set(named(values).flatMap((value) => meanings.get(value) ?? []))];
    const label = field.type === 'tags' ? names.filter((name) => name !== NONE_OF_THESE) : names;
    if (names.length === 0 || (field.type !== 'tags' && names.length > 1) || sheet.labelsAt(idOf(texts))[place])
      continue;
    remove?.();
    sheet.put(texts, [[field.title, label]], picked);
    taken++;
  }
  return taken;
}

export function discard(inbox: Inbox, sheet: LabelSheet, which: Discard): void {
  if (typeof which === 'object')
    for (const { labels } of sheet.earlier().get(which.earlier) ?? []) labels.delete(which.earlier);
  sheet.prune((id, { picked }) =>
    which === 'absent' ? !inbox.byId.has(id) : which === 'imported' && picked === 'unknown',
  );
}

/** The column that is named after a field, as `teach` would find it. */
export function namedColumn(
  { choosable, columns }: Inbox,
  { name }: LabelField,
  isOnlyField: boolean,
): string | undefined {
  const names = [name, `${name}.label`, `${name}_label`, `label_${name}`, ...(isOnlyField ? ['label'] : [])].map(
    folded,
  );
  return choosable.find((column) => !columns.includes(column) && names.includes(folded(column)));
}

/** A column that holds nothing but a pick-one question's options. */
export function likelyColumn({ table: { header, rows }, columns }: Inbox, field: LabelField): string | undefined {
  return header.find((column, at) => {
    const values = new Set(rows.slice(0, SAMPLE_ROWS).flatMap(({ cells }) => cells[at]?.trim() || []));
    const holdsOptions = values.size > 1 && [...values].every((value) => choiceNamed(field, value));
    return field.type === 'choice' && !columns.map(folded).includes(folded(column)) && holdsOptions;
  });
}
