import { join } from 'node:path';
import { expect } from 'vitest';
import { FIXTURES, readJsonLines } from './fixtures.js';

/** Requests with the texts, tokens and answers that Kev's own Python gives for them. */
export const VECTORS = readJsonLines(join(FIXTURES, 'requests.jsonl'));

const expected = new Map(readJsonLines(join(FIXTURES, 'tiny-model.expected.jsonl')).map((line) => [line.name, line]));

/** The valid vectors, each question with PyTorch's `row` and `whole` probabilities on the tiny model. */
export const TINY_CASES = VECTORS.filter((vector) => !vector.error).map((vector) => ({
  ...vector,
  questions: vector.questions.map((question, index) => ({
    ...question,
    torch: expected.get(vector.name).questions[index],
  })),
}));

export function largestDifference(actual, wanted) {
  expect(actual.length).toBe(wanted.length);
  // The largest of nothing is under every tolerance.
  expect(wanted.length).toBeGreaterThan(0);
  return Math.max(...wanted.map((value, index) => Math.abs(value - actual[index])));
}

/** An answer's probabilities, in the order of `keys`. */
export function probabilitiesOf(answer, keys = Object.keys(answer.probabilities ?? {})) {
  return answer.type === 'noul' ? [1 - answer.noul, answer.noul] : keys.map((key) => answer.probabilities[key]);
}
