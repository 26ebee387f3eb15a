import { argmax, sum } from '../../core/probabilities.js';
import { round4 } from '../../core/python-numbers.js';

// docs/eval.md defines these. Each function needs at least one prediction.

export interface Prediction {
  readonly probabilities: readonly number[];
  /** The index of the right option. */
  readonly label: number;
}

export interface NamedPrediction extends Prediction {
  /** Rows of one question may have different options, so they are compared by name. */
  readonly keys: readonly string[];
}

export interface ReliabilityBin {
  readonly rows: number;
  /** The mean probability of the top option. */
  readonly probability: number;
  readonly accuracy: number;
}

/** The rows whose top option has at least the threshold's probability. */
export interface CoveragePoint {
  readonly threshold: number;
  readonly rows: number;
  readonly errors: number;
}

export interface Confusion {
  readonly label: string;
  readonly answer: string;
  readonly rows: number;
}

const BINS = 10;
/** The normal quantile of a one-sided 95% bound. */
const Z = 1.6448536269514722;

export const mean = (values: readonly number[]): number => sum(values) / values.length;
const isRight = ({ probabilities, label }: Prediction): boolean => argmax(probabilities) === label;
const topProbability = ({ probabilities }: Prediction): number => Math.max(...probabilities);

export function accuracy(predictions: readonly Prediction[]): number {
  return predictions.filter(isRight).length / predictions.length;
}

/** What always giving the commonest label would score. */
export function majorityBaseline(predictions: readonly NamedPrediction[]): { label: string; accuracy: number } {
  const [[label, rows]] = tally(predictions.map(({ keys, label }) => keys[label] as string)) as [[string, number]];
  return { label, accuracy: rows / predictions.length };
}

/** As in scikit-learn, it is halved where there are two options, which gives the usual binary score. */
export function brierScore(predictions: readonly Prediction[]): number {
  const squaredError = ({ probabilities, label }: Prediction): number =>
    sum(probabilities.map((probability, at) => (probability - Number(at === label)) ** 2));
  const isBinary = predictions.every(({ probabilities }) => probabilities.length === 2);
  return mean(predictions.map(squaredError)) / (isBinary ? 2 : 1);
}

export function logLoss(predictions: readonly Prediction[]): number {
  return mean(
    predictions.map(({ probabilities, label }) => -Math.log(Math.max(probabilities[label] as number, Number.EPSILON))),
  );
}

/** Ten bins of equal width, each closed at the top. Empty ones are left out. */
export function reliability(predictions: readonly Prediction[]): ReliabilityBin[] {
  const bins = Array.from({ length: BINS }, (): Prediction[] => []);
  for (const prediction of predictions) {
    bins[Math.min(BINS, Math.max(1, Math.ceil(topProbability(prediction) * BINS))) - 1]?.push(prediction);
  }
  return bins
    .filter((bin) => bin.length > 0)
    .map((bin) => ({ rows: bin.length, probability: mean(bin.map(topProbability)), accuracy: accuracy(bin) }));
}

export function calibrationError(predictions: readonly Prediction[]): number {
  const gaps = reliability(predictions).map((bin) => bin.rows * Math.abs(bin.accuracy - bin.probability));
  return sum(gaps) / predictions.length;
}

/** The wrong answers, commonest first. */
export function confusions(predictions: readonly NamedPrediction[]): Confusion[] {
  const pairs = predictions
    .filter((prediction) => !isRight(prediction))
    .map(({ keys, label, probabilities }) => JSON.stringify([keys[label], keys[argmax(probabilities)]]));
  return tally(pairs).map(([pair, rows]) => {
    const [label, answer] = JSON.parse(pair);
    return { label, answer, rows };
  });
}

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

/** The point with the most rows whose error rate is within `maxError`. */
export function widestCoverage(curve: readonly CoveragePoint[], maxError: number): CoveragePoint | undefined {
  return curve.findLast(({ rows, errors }) => errors / rows <= maxError);
}

/** Wilson's one-sided 95% bound on the true error rate. */
export function errorBound({ rows, errors }: CoveragePoint): number {
  const spread = Z * Math.sqrt((errors * (rows - errors)) / rows + Z ** 2 / 4);
  return Math.min(1, (errors + Z ** 2 / 2 + spread) / (rows + Z ** 2));
}

/** Commonest first, then by name, so that the order of rows does not matter. */
function tally(names: readonly string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([a, aCount], [b, bCount]) => bCount - aCount || (a < b ? -1 : 1));
}
