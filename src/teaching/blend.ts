import { softmax, sum } from '../core/probabilities.js';
import type { HeldOut } from './cross-validation.js';

/**
 * From the model alone to the labels alone. The handicap is added to a setting's loss, so that a few rows cannot talk a
 * lesson out of trusting the model. Losses here are log losses, summed over texts.
 */
export const SETTINGS = [
  { modelFactor: 1, variance: 0, handicap: 0 },
  { modelFactor: 1, variance: 1, handicap: 0 },
  { modelFactor: 1, variance: 8, handicap: 0 },
  { modelFactor: 0.4, variance: 3, handicap: 0.5 },
  { modelFactor: 0.15, variance: 15, handicap: 1 },
  { modelFactor: 0, variance: 2, handicap: 2 },
  { modelFactor: 0, variance: 15, handicap: 2 },
] as const;

/** What each setting's logits are multiplied by, before they are added up. */
export type Blend = readonly number[];

export const MODEL_ALONE: Blend = SETTINGS.map((_, at) => Number(at === 0));

/** How much less loss than the model's own shows that teaching helps, and that it could do without the model. */
const LEAST_GAIN = 1.5;
const CLEAR_GAIN = 5;
/** Each setting in a blend costs one more fit. */
const LEAST_SHARE = 0.05;
const WIDEST_LOG_SCALE = 4;
const HALVINGS = 10;

/**
 * Weighs the settings by their likelihood: with few rows the least loss is mostly luck, and an average is steadier.
 * Undefined when none does better than the model alone.
 */
export function blendOf(texts: readonly HeldOut[], wouldDropModel: boolean): Blend | undefined {
  const trials = SETTINGS.map((setting, at) => ({ ...setting, ...calibrated(texts, at) }));
  const leastLoss = (some: typeof trials): number => Math.min(...some.map(({ loss }) => loss));
  const [alone, best] = [leastLoss(trials.slice(0, 1)), leastLoss(trials)];
  if (best > alone - LEAST_GAIN) return undefined;
  const without = leastLoss(trials.filter(({ modelFactor }) => modelFactor === 0));
  const noise = Math.max(2, 0.01 * texts.length);
  const dropsModel = wouldDropModel && without < best + noise && without < alone - CLEAR_GAIN;
  const shares = softmax(
    trials.map(({ modelFactor, loss, handicap }) => (dropsModel && modelFactor > 0 ? -Infinity : -loss - handicap)),
  ).map((share) => (share < LEAST_SHARE ? 0 : share));
  return trials.map(({ scale }, at) => (scale * (shares[at] as number)) / sum(shares));
}

export function blendedLogits(blend: Blend, { logits, tried }: HeldOut): number[] {
  if (blend === MODEL_ALONE) return [...logits];
  return logits.map((_, option) => sum(blend.map((times, at) => times * (tried[at]?.[option] as number))));
}

/**
 * The multiple of a setting's logits that has the least loss, found by bisection. Its logarithm has a standard normal
 * prior, or a few rows that are all right would make every answer certain.
 */
function calibrated(texts: readonly HeldOut[], setting: number): { scale: number; loss: number } {
  const gaps = texts.map(({ tried, label }) => {
    const logits = tried[setting] as Float32Array;
    return Array.from(logits, (logit) => logit - (logits[label] as number));
  });
  let logScale = 0;
  for (let halving = 1; halving <= HALVINGS; halving++) {
    const scale = Math.exp(logScale);
    const slopes = gaps.map((row) => sum(softmax(row, 1 / scale).map((share, at) => share * (row[at] as number))));
    logScale -= (WIDEST_LOG_SCALE / 2 ** halving) * Math.sign(scale * sum(slopes) + logScale);
  }
  const scale = Math.exp(logScale);
  // The cap keeps one absurd logit from deciding everything.
  const losses = gaps.map((row) => Math.min(36, Math.log(sum(row.map((gap) => Math.exp(scale * gap))))));
  return { scale, loss: sum(losses) + logScale ** 2 / 2 };
}
