import { argmax } from '../../dist/core/probabilities.js';
import { applyLesson } from '../../dist/teaching/lesson.js';
import { wordsOf } from './words-of.mjs';

/** Makes seeded rows. Each label leans along its own axis of the embedding, by `signal`, unless `lean` says otherwise. */
export function rowMaker(seed = 1) {
  let state = seed * 7919;
  let count = 0;
  const noise = () => {
    state = (state * 48271) % 0x7fffffff;
    return (2 * state) / 0x7fffffff - 1;
  };
  const row = (label, { options = 3, signal = 4, skill = 0, text = 'a note', lean = { [label]: signal } } = {}) => {
    const raw = Array.from({ length: 384 }, (_, at) => (at < 32 ? noise() : 0) + (lean[at] ?? 0));
    const length = Math.hypot(...raw);
    return {
      words: wordsOf(text),
      embedding: Float32Array.from(raw, (value) => value / length),
      logits: Array.from({ length: options }, (_, at) => noise() + (at === label ? skill : 0)),
      label,
      group: String(count++),
    };
  };
  const rows = (labels, each, how = {}) =>
    labels.flatMap((label) => Array.from({ length: each }, () => row(label, how)));
  return { row, rows };
}

export const taskOf = (rows, more = {}) => ({
  type: 'choice',
  optionCount: rows[0].logits.length,
  rows,
  isModelCostly: false,
  ...more,
});
export const shareOf = (items, test) => items.filter(test).length / items.length;
export const isRight = (lesson, row) => argmax(applyLesson(lesson, row).logits) === row.label;
export const accuracyOf = (lesson, rows) => shareOf(rows, (row) => isRight(lesson, row));
