import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { softmax, sum } from '../../dist/core/probabilities.js';
import { product } from '../../dist/teaching/features.js';
import { fitLogistic } from '../../dist/teaching/logistic.js';
import { FIXTURES } from '../support/fixtures.js';

// Made by tools/teaching_regression.py.
const { cases } = JSON.parse(readFileSync(join(FIXTURES, 'teaching-regression.json'), 'utf8'));

function problemOf({ vectors, labels, probabilities, variance }) {
  return {
    vectors: vectors.map((dense) => {
      const columns = Uint32Array.from(dense.keys()).filter((column) => dense[column] !== 0);
      return { columns, values: Float32Array.from(columns, (column) => dense[column]) };
    }),
    targets: labels.map((label) => probabilities[0].map((_, option) => Number(option === label))),
    variances: new Float32Array(vectors[0].length).fill(variance),
  };
}

const predicted = (weights, { vectors, targets }) =>
  vectors.map((vector) => softmax([...product(weights, vector, targets[0].length)]));

test.each(cases)("reaches scikit-learn's probabilities: $name", (expected) => {
  const problem = problemOf(expected);
  const gapsOf = (weights) =>
    predicted(weights, problem).flatMap((shares, row) =>
      shares.map((share, at) => Math.abs(share - expected.probabilities[row][at])),
    );
  expect(Math.max(...gapsOf(fitLogistic(problem, 1e-4)))).toBeLessThan(2e-3);
  // Teaching stops earlier.
  const gaps = gapsOf(fitLogistic(problem));
  expect(sum(gaps) / gaps.length).toBeLessThan(0.03);
});

// scikit-learn has neither soft targets nor a variance for each column. At the optimum, weights = variance × slope.
test('finds the optimum with soft targets and unequal variances', () => {
  const data = cases[2];
  const { vectors, targets, variances } = problemOf(data);
  const problem = {
    vectors,
    targets: targets.map((shares) => shares.map((share) => 0.1 + share / 2)),
    variances: variances.map((_, column) => column / 2),
  };
  const weights = fitLogistic(problem, 1e-5);
  const shares = predicted(weights, problem);
  weights.forEach((weight, index) => {
    const [column, option] = [Math.floor(index / 5), index % 5];
    const slopes = shares.map((row, at) => data.vectors[at][column] * (problem.targets[at][option] - row[option]));
    expect(weight).toBeCloseTo(problem.variances[column] * sum(slopes), 3);
  });
});
