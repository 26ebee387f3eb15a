import { findWords } from '../../dist/teaching/words.js';

export function wordsOf(text) {
  const finding = findWords(text);
  for (;;) {
    const step = finding.next();
    if (step.done) return step.value;
  }
}
