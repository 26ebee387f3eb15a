import { PICKED_COLUMN, type Picked } from '../../core/labelling.js';
import type { Mistake } from './evaluate.js';

const COLUMNS: Readonly<Record<string, (mistake: Mistake) => string | number>> = {
  'kev.question': ({ question }) => question,
  'kev.label': ({ label }) => label,
  'kev.answer': ({ answer }) => answer,
  'kev.probability': ({ probability }) => probability,
  'kev.review': ({ needsReview }) => (needsReview ? 'true' : ''),
  'kev.truncated': ({ isCut }) => (isCut ? 'true' : ''),
  'kev.warnings': ({ warnings }) => warnings.join(' | '),
  // These rows were sought out, so `teach` must not take their labels for a random sample.
  [PICKED_COLUMN]: () => 'chosen' satisfies Picked,
  'kev.line': ({ row }) => row.line,
};

/** The input's columns, less any of the same names as ours, and then ours. */
export function mistakesTable(header: readonly string[], mistakes: readonly Mistake[]): string[][] {
  const kept = (cells: readonly string[]): string[] =>
    cells.filter((_, place) => !Object.hasOwn(COLUMNS, header[place] as string));
  const rows = mistakes.map((mistake) => [
    ...kept(mistake.row.cells),
    ...Object.values(COLUMNS).map((cell) => String(cell(mistake))),
  ]);
  return [[...kept(header), ...Object.keys(COLUMNS)], ...rows];
}
