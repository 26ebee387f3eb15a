import { attempt } from '../../core/errors.js';
import { readLabel } from '../../core/labels.js';
import { folded, placesOf } from '../../core/names.js';
import type { RenderedQuestion } from '../../core/request.js';
import type { Asked } from '../form.js';
import type { Line, Sheet } from './sheet.js';

/**
 * What the person has set or confirmed: by a question's key, then by a line's id, the name of a choice. Labels
 * follow their texts, so a newer export of the same file has them too.
 */
export type Labels = Readonly<Record<string, LabelsOfOne | undefined>>;
export type LabelsOfOne = Readonly<Record<string, string | undefined>>;

/** The place of a line's label among the choices. One that names a choice that has gone does not count. */
export function labelOf(labels: Labels, { key, choices }: Asked, { id, error }: Line): number | undefined {
  const name = error ? undefined : labels[key]?.[id];
  const place = name === undefined ? -1 : choices.indexOf(name);
  return place < 0 ? undefined : place;
}

export interface Example {
  readonly line: Line;
  /** For each question. */
  readonly places: readonly (number | undefined)[];
}

/** Each labelled text, once. */
export function examplesOf(lines: readonly Line[], questions: readonly Asked[], labels: Labels): Example[] {
  const examples = new Map<string, Example>();
  for (const line of lines) {
    const places = questions.map((question) => labelOf(labels, question, line));
    if (!examples.has(line.id) && places.some((place) => place !== undefined)) examples.set(line.id, { line, places });
  }
  return [...examples.values()];
}

/** The names that lines are labelled with, and that are no longer choices. */
export function lostNames(lines: readonly Line[], { key, choices }: Asked, labels: Labels): string[] {
  return [...new Set(lines.flatMap(({ id }) => labels[key]?.[id] ?? []))].filter((name) => !choices.includes(name));
}

/** The place of the choice that `teach` and `eval` take this cell for. */
export function placeInFile(cell: string, { name, type, choices }: Asked): number | undefined {
  const keys = type === 'score' ? choices.map((_, level) => String(level)) : choices;
  const question: RenderedQuestion = { id: name, type, instructions: '', keys, options: choices };
  const place = attempt(() => readLabel(cell, question));
  if (typeof place !== 'number') return undefined;
  // They count no before yes.
  return type === 'noul' ? 1 - place : place;
}

/** A scale's levels are taken by name alone, as a bare number might count from 0 or from 1. */
function placeOfCell(cell: string, question: Asked): number | undefined {
  if (question.type !== 'score') return placeInFile(cell, question);
  const [place, another] = placesOf(cell, question.choices);
  return another === undefined ? place : undefined;
}

/** The labels in a column of the file, and the filled cells that name no choice. */
export function labelsInColumn(sheet: Sheet, lines: readonly Line[], question: Asked, column: number) {
  const found: Record<string, string | undefined> = {};
  const unknown: string[] = [];
  const places = new Map<string, number | undefined>();
  for (const [at, { id, error }] of lines.entries()) {
    const cell = sheet.rows[at]?.cells[column];
    if (!cell || error) continue;
    if (!places.has(cell)) places.set(cell, placeOfCell(cell, question));
    const place = places.get(cell);
    if (place === undefined) unknown.push(cell);
    else found[id] ??= question.choices[place];
  }
  return { found, unknown };
}

/** The column that is named after the question, if one is. */
export function labelColumn({ columns, column }: Sheet, { name }: Asked): number | undefined {
  const names = [name, `${name}.label`, `${name}_label`, `label_${name}`].map(folded);
  const place = columns.findIndex((each, at) => at !== column && names.includes(folded(each)));
  return place < 0 ? undefined : place;
}
