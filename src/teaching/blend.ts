import type { OptionLabel } from '../core/labelling.js';
import { softmax, sum } from '../core/probabilities.js';

/** One source's logits for each text. */
export type LogitRows = readonly (readonly number[])[];

export interface Blend {
  /** What each source's logits are multiplied by, before they are added up. */
  readonly factors: readonly number[];
  /** The log loss, summed over the texts. */
  readonly loss: number;
}

/** More add nothing to the estimate of a few factors. The texts are in random order, so the first are a sample. */
const MOST_ROWS = 2000;
const MOST_STEPS = 30;
/** With few rows the least loss is mostly luck, so a source that is this much worse still gets a third of the weight. */
const LOSS_SCALE = 3;
/** Each source in an average costs one more fit. */
const LEAST_SHARE = 0.05;

/**
 * The factors with the least loss, by Newton's method on one at a time. The logarithm of each has a standard normal
 * prior around its `expected` value, or a few rows that are all right would make every answer certain.
 */
export function fitFactors(
  sources: readonly LogitRows[],
  labels: readonly OptionLabel[],
  expected: readonly number[],
): Blend {
  const rows = labels
    .slice(0, MOST_ROWS)
    .flatMap((label, row) => (typeof label === 'number' ? { label, each: sources.map((all) => all[row] ?? []) } : []));
  const factors = [...expected];
  const offsetOf = (source: number): number => Math.log((factors[source] as number) / (expected[source] as number));
  for (let step = 0, change = 1; step < MOST_STEPS && change > 0.02; step++) {
    change = 0;
    for (const [source, factor] of factors.entries()) {
      let [slope, curvature] = [offsetOf(source), 1];
      for (const { label, each } of rows) {
        const [logits, shares] = [each[source] as number[], softmax(weightedSum(each, factors))];
        const mean = sum(shares.map((share, at) => share * (logits[at] as number)));
        slope += factor * (mean - (logits[label] as number));
        curvature += factor ** 2 * sum(shares.map((share, at) => share * ((logits[at] as number) - mean) ** 2));
      }
      // Shorter steps as it goes on, so that it cannot swing between two values.
      const move = Math.sign(slope) * Math.min(0.9 ** step, Math.abs(slope / curvature));
      factors[source] = factor * Math.exp(-move);
      change = Math.max(change, Math.abs(move));
    }
  }
  // The cap keeps one absurd logit from deciding everything.
  const losses = rows.map(({ label, each }) =>
    Math.min(36, -Math.log(softmax(weightedSum(each, factors))[label] as number)),
  );
  return { factors, loss: sum(losses) + sum(factors.map((_, source) => offsetOf(source) ** 2 / 2)) };
}

/** The factors of an average of calibrated sources, each weighed by how well it predicts the labels. */
export function averageOf(sources: readonly LogitRows[], labels: readonly OptionLabel[]): number[] {
  const alone = sources.map((source) => fitFactors([source], labels, [1]));
  const shares = softmax(
    alone.map(({ loss }) => -loss),
    LOSS_SCALE,
  ).map((share) => (share < LEAST_SHARE ? 0 : share));
  return alone.map(({ factors }, at) => ((factors[0] as number) * (shares[at] as number)) / sum(shares));
}

export function weightedSum(each: LogitRows, factors: readonly number[]): number[] {
  return (each[0] ?? []).map((_, option) =>
    each.reduce((total, logits, source) => total + (factors[source] as number) * (logits[option] as number), 0),
  );
}
