import { FEWEST_ROWS } from '../../core/labels.js';
import { sum } from '../../core/probabilities.js';
import { counted } from '../words.js';

/** For each choice, as the command advises. */
export const GOOD_COUNT = 16;

/** What a question's labels lack before it can be taught, given how many each choice has. */
export function shortfallOf(counts: readonly number[], choices: readonly string[]): string | undefined {
  const missing = FEWEST_ROWS - sum(counts);
  const [only, another] = choices.filter((_, at) => counts[at]);
  if (missing === FEWEST_ROWS) return `Label at least ${FEWEST_ROWS} rows to teach this.`;
  if (another !== undefined) return missing > 0 ? `Label ${counted(missing, 'more row')} to teach this.` : undefined;
  return missing > 1
    ? `Label ${counted(missing, 'more row')} to teach this, and not all as “${only}”.`
    : `Every label is “${only}”. Label 1 more row, with another answer, to teach this.`;
}
