import { argmax } from './probabilities.js';
import { round4 } from './python-numbers.js';

export interface Prediction {
  readonly probabilities: readonly number[];
  /** The index of the right option. */
  readonly label: number;
}

/** The rows whose top option has at least the threshold's probability. */
export interface CoveragePoint {
  readonly threshold: number;
  readonly rows: number;
  readonly errors: number;
}

/** The normal quantile of a one-sided 95% bound. */
const Z = 1.6448536269514722;

export const isRight = ({ probabilities, label }: Prediction): boolean => argmax(probabilities) === label;
export const topProbability = ({ probabilities }: Prediction): number => Math.max(...probabilities);

/** From the highest threshold down. It uses probabilities as answers print them, since users compare those. */
export function coverageCurve(predictions: readonly Prediction[]): CoveragePoint[] {
  const ranked = predictions
    .map((prediction) => ({ threshold: round4(topProbability(prediction)), isRight: isRight(prediction) }))
    .sort((a, b) => b.threshold - a.threshold);
  let errors = 0;
  return ranked.flatMap(({ threshold, isRight }, index) => {
    if (!isRight) errors++;
    // No threshold can part rows of equal probability.
    return ranked[index + 1]?.threshold === threshold ? [] : [{ threshold, rows: index + 1, errors }];
  });
}

/** Wilson's one-sided 95% bound on the true error rate. */
export function errorBound({ rows, errors }: CoveragePoint): number {
  const spread = Z * Math.sqrt((errors * (rows - errors)) / rows + Z ** 2 / 4);
  return Math.min(1, (errors + Z ** 2 / 2 + spread) / (rows + Z ** 2));
}
