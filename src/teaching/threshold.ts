import { errorBound } from '../core/coverage.js';

/** The answer to a randomly drawn row, from a classifier that never saw it. */
export interface Trial {
  /** Its top probability. */
  readonly confidence: number;
  /** The chance of an error that was to be expected. */
  readonly risk: number;
  /** 1 if it was wrong and 0 if it was right. Where nobody knows, the chance that it was wrong. */
  readonly error: number;
  /** It goes to a person at any threshold. */
  readonly isHeldBack: boolean;
}

export interface Automation {
  /** Null when none keeps within the error rate. */
  readonly threshold: number | null;
  /** Of the rows, those that need no review. */
  readonly share: number;
  readonly errorBound: number | null;
}

const NO_AUTOMATION: Automation = { threshold: null, share: 0, errorBound: null };

/** Errors fall with about this power of the number of labels. */
const LEARNING_RATE = 0.35;

/**
 * The lowest threshold whose 95% bound is within `maxError`.
 *
 * Taking the best of many thresholds, and stopping when the figure looks good, both favour a run of luck. So where the
 * classifier's own probabilities expect more errors than were seen, the bound counts the mean of the two.
 *
 * With `growth`, it is a forecast for that multiple of the labels.
 */
export function automationOf(trials: readonly Trial[], maxError: number, growth = 1): Automation {
  const ranked = trials.filter(({ isHeldBack }) => !isHeldBack).sort((a, b) => b.confidence - a.confidence);
  let [seen, expected, best] = [0, 0, NO_AUTOMATION];
  for (const [at, { confidence: threshold, risk, error }] of ranked.entries()) {
    seen += error;
    expected += risk;
    // No threshold can part rows of equal probability.
    if (ranked[at + 1]?.confidence === threshold) continue;
    const errors = Math.max(seen, (seen + expected) / 2) * growth ** (1 - LEARNING_RATE);
    const bound = errorBound({ threshold, rows: (at + 1) * growth, errors });
    if (bound <= maxError) best = { threshold, share: (at + 1) / trials.length, errorBound: bound };
  }
  return best;
}
