import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { softmax, sum } from '../../dist/core/probabilities.js';
import { fitWeights, product } from '../../dist/teaching/regression.js';
import { FIXTURES } from '../support/fixtures.js';

// Made by tools/teaching_regression.py.
const { cases } = JSON.parse(readFileSync(join(FIXTURES, 'teaching-regression.json'), 'utf8'));

function problemOf({ vectors, labels, probabilities, variance }, correlation = 0, offset = 0) {
  const examples = vectors.map((dense, row) => {
    const columns = Uint32Array.from(dense.keys()).filter((column) => dense[column] !== 0);
    const vector = { columns, values: Float32Array.from(columns, (column) => dense[column]) };
    return { vector, label: labels[row], offsets: probabilities[0].map((_, at) => offset * Math.sin(row + at)) };
  });
  return { examples, columnCount: vectors[0].length, optionCount: probabilities[0].length, variance, correlation };
}

const predicted = (weights, { vector, offsets }) =>
  softmax([...product(weights, vector, offsets.length)].map((logit, at) => logit + offsets[at]));

test.each(cases)("reaches scikit-learn's probabilities: $name", (expected) => {
  const problem = problemOf(expected);
  const gapsOf = (weights) =>
    problem.examples.flatMap((example, row) =>
      predicted(weights, example).map((share, at) => Math.abs(share - expected.probabilities[row][at])),
    );
  expect(Math.max(...gapsOf(fitWeights(problem, 1e-4)))).toBeLessThan(2e-3);
  // Teaching stops earlier.
  const gaps = gapsOf(fitWeights(problem));
  expect(sum(gaps) / gaps.length).toBeLessThan(0.03);
});

// scikit-learn has neither offsets nor correlated priors. At the optimum, weights = covariance × the likelihood's slope.
test.each([
  [0, 2],
  [0.75, 2],
  [0, 500],
])('finds the optimum at correlation %d with offsets of %d', (correlation, offset) => {
  const data = cases[2];
  const problem = problemOf(data, correlation, offset);
  const weights = fitWeights(problem, 1e-5);
  const misses = problem.examples.map((example) =>
    predicted(weights, example).map((share, at) => Number(at === example.label) - share),
  );
  weights.forEach((weight, index) => {
    const [column, option] = [Math.floor(index / problem.optionCount), index % problem.optionCount];
    const terms = misses.flatMap((row, at) =>
      row.map((miss, other) => data.vectors[at][column] * miss * correlation ** Math.abs(option - other)),
    );
    expect(weight).toBeCloseTo(data.variance * sum(terms), 3);
  });
});
