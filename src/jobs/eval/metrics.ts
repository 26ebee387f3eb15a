import { type CoveragePoint, errorBound, isRight, type Prediction, topProbability } from '../../core/coverage.js';
import { NONE_OF_THESE } from '../../core/labelling.js';
import { argmax, sum } from '../../core/probabilities.js';

// docs/eval.md defines these. Each function needs at least one prediction.

export interface NamedPrediction extends Prediction {
  /** Rows of one question may have different options, so they are compared by name. */
  readonly keys: readonly string[];
  /** It counts towards no threshold: it is marked for review at any, or the question was taught from its text. */
  readonly isHeldBack?: boolean;
  /** Undefined where no threshold applies. */
  readonly needsReview?: boolean | undefined;
}

export interface ClassReport {
  /** As answers and confusions call it. */
  readonly key: string;
  /** As the user calls it. */
  readonly label: string;
  readonly rows: number;
  /** Null for a class that was never the answer. */
  readonly precision: number | null;
  /** Null for a class that no row has. */
  readonly recall: number | null;
}

export interface ReliabilityBin {
  readonly rows: number;
  /** The mean probability of the top option. */
  readonly probability: number;
  readonly accuracy: number;
}

export interface Confusion {
  readonly label: string;
  readonly answer: string;
  readonly rows: number;
}

const BINS = 10;
/** The label of a row that no option fits, to which every answer is wrong. */
export const NO_OPTION = -1;

export const keyAt = (keys: readonly string[], place: number): string => keys[place] ?? NONE_OF_THESE;

export const mean = (values: readonly number[]): number => sum(values) / values.length;

export function accuracy(predictions: readonly Prediction[]): number {
  return predictions.filter(isRight).length / predictions.length;
}

/** What always giving the commonest label would score. */
export function majorityBaseline(predictions: readonly NamedPrediction[]): { label: string; accuracy: number } {
  const [[label, rows]] = tally(predictions.map(({ keys, label }) => keyAt(keys, label))) as [[string, number]];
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

/** Each class that is a label or an answer, in the options' order. */
export function classReports(predictions: readonly NamedPrediction[], nameOf: (key: string) => string): ClassReport[] {
  const counts = (some: readonly NamedPrediction[], place: (prediction: Prediction) => number): Map<string, number> =>
    new Map(tally(some.map((prediction) => keyAt(prediction.keys, place(prediction)))));
  const labels = counts(predictions, ({ label }) => label);
  const answers = counts(predictions, ({ probabilities }) => argmax(probabilities));
  const right = counts(predictions.filter(isRight), ({ label }) => label);
  const share = (key: string, of: Map<string, number>): number | null =>
    of.has(key) ? (right.get(key) ?? 0) / (of.get(key) as number) : null;
  return [...new Set([...predictions.flatMap(({ keys }) => keys), NONE_OF_THESE])]
    .filter((key) => labels.has(key) || answers.has(key))
    .map((key) => ({
      key,
      label: nameOf(key),
      rows: labels.get(key) ?? 0,
      precision: share(key, answers),
      recall: share(key, labels),
    }));
}

/** The wrong answers, commonest first. */
export function confusions(predictions: readonly NamedPrediction[]): Confusion[] {
  const pairs = predictions
    .filter((prediction) => !isRight(prediction))
    .map(({ keys, label, probabilities }) => JSON.stringify([keyAt(keys, label), keys[argmax(probabilities)]]));
  return tally(pairs).map(([pair, rows]) => {
    const [label, answer] = JSON.parse(pair);
    return { label, answer, rows };
  });
}

/** The point with the most rows whose bound is within `maxError`. At its bare error rate, fresh rows would often be over. */
export function widestCoverage(curve: readonly CoveragePoint[], maxError: number): CoveragePoint | undefined {
  return curve.findLast((point) => errorBound(point) <= maxError);
}

/** Commonest first, then by name, so that the order of rows does not matter. */
function tally(names: readonly string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([a, aCount], [b, bCount]) => bCount - aCount || (a < b ? -1 : 1));
}
