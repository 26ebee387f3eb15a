import { formatCount, quote } from './wording.js';

// What is said of text that the starter cannot read. tokenizer/language.ts finds such text.

const NOT_ENGLISH = 'mostly not in English, which is all that the starter reads';
const REMEDY = 'use --model multilingual';

/** The warning on every answer about such a state. */
export const FOREIGN_STATE = `the text is ${NOT_ENGLISH}; ${REMEDY}`;

export function foreignQuestion(id: string): string {
  return `question ${quote(id)} is ${NOT_ENGLISH}; ${REMEDY}`;
}

/** Said once for many states, in place of their warnings. */
export function foreignRows(count: number, total: number, noun = 'row'): string {
  const [are, their] = count === 1 ? ['is', 'its'] : ['are', 'their'];
  const rows = `${formatCount(count)} of ${formatCount(total)} ${noun}${total === 1 ? '' : 's'}`;
  return `${rows} ${are} ${NOT_ENGLISH}, so ${their} answers are guesses, marked for review; ${REMEDY}`;
}
