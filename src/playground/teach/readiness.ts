import { FEWEST_ROWS, isScarce } from '../../core/labels.js';
import { sum } from '../../core/probabilities.js';
import { counted, listed } from '../../core/wording.js';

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

/** For labels that can be taught from. */
export function adviceOn(counts: readonly number[], choices: readonly string[]): string {
  const mean = sum(counts) / counts.length;
  const scarce = choices.filter((_, at) => isScarce(counts[at] as number, mean));
  if (scarce.length === 0) return 'Ready to teach.';
  return `Ready to teach, but with so few labels the model may go on answering ${listed(scarce)} as before. Label more, or remove an answer that you never give.`;
}
