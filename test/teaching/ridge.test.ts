import { expect, test } from 'vitest';
import { sum } from '../../dist/core/probabilities.js';
import { Ridge } from '../../dist/teaching/ridge.js';

const SIZE = 9;
const PENALTY = 0.7;
const vectors = (shift) =>
  Array.from({ length: SIZE }, (_, row) => [1, 2, 3, 4].map((at) => Math.sin(row * at + shift)));
const [SEEN, UNSEEN] = [vectors(0), vectors(0.3)];
const TARGETS = Float64Array.from({ length: SIZE }, (_, row) => Math.cos(3 * row));
const dot = (a, b) => sum(a.map((value, at) => value * b[at]));
const gram = (rows) => Float64Array.from(rows.flatMap((row) => SEEN.map((column) => dot(row, column))));

/** The weights with the least penalised squared error, by plain gradient descent. */
function descend(rows) {
  let weights = [0, 0, 0, 0];
  for (let step = 0; step < 2000; step++) {
    const misses = rows.map((row) => dot(weights, SEEN[row]) - TARGETS[row]);
    weights = weights.map(
      (weight, at) =>
        weight -
        0.05 *
          (PENALTY * weight +
            dot(
              misses,
              rows.map((row) => SEEN[row][at]),
            )),
    );
  }
  return weights;
}

test('its fit, and each prediction from a fit without that row, are those of gradient descent', () => {
  const { coefficients, heldOut } = new Ridge(gram(SEEN), gram(UNSEEN), PENALTY).fit([TARGETS]);
  const all = [...SEEN.keys()];
  for (const [at, weight] of descend(all).entries()) {
    expect(
      dot(
        [...coefficients[0]],
        SEEN.map((row) => row[at]),
      ),
    ).toBeCloseTo(weight, 6);
  }
  for (const row of all) expect(heldOut[0][row]).toBeCloseTo(dot(descend(all.toSpliced(row, 1)), UNSEEN[row]), 6);
});
