import type { Prediction } from '../../core/coverage.js';
import { KevError } from '../../core/errors.js';
import { softmax, sum } from '../../core/probabilities.js';
import { round4 } from '../../core/python-numbers.js';
import { brierScore, calibrationError, logLoss, mean } from './metrics.js';

export const TEMPERATURE_RANGE = [0.05, 50] as const;
const FOLDS = 5;
const FEWEST_STATES = 10;
const HALVINGS = 24;

export interface Sample {
  /** Raw: at temperature 1. */
  readonly logits: readonly number[];
  readonly label: number;
  /** Samples of one state stay on one side of every split. */
  readonly stateKey: string;
}

export interface Quality {
  readonly log_loss: number;
  readonly brier: number;
  readonly ece: number;
}

export interface Fit {
  /** Fitted on every row. */
  readonly temperature: number;
  /** Distinct states. */
  readonly rows: number;
  /** Each row is scored with a temperature that was fitted on the other folds. */
  readonly held_out: { readonly folds: number; readonly before: Quality; readonly after: Quality };
}

export function crossValidatedFit(samples: readonly Sample[], currentTemperature: number): Fit {
  // The keys are hashes, so sorting deals them evenly whatever the file's order.
  const states = [...new Set(samples.map(({ stateKey }) => stateKey))].sort();
  if (states.length < FEWEST_STATES) {
    const message = `--fit needs at least ${FEWEST_STATES} different labelled rows, and there are ${states.length}; label more, 200 or so for a steady fit`;
    throw new KevError('invalid_label', message);
  }
  const foldOf = new Map(states.map((key, index) => [key, index % FOLDS]));
  const heldOut = Array.from({ length: FOLDS }, (_, fold) => {
    const isInFold = ({ stateKey }: Sample): boolean => foldOf.get(stateKey) === fold;
    return predictionsAt(samples.filter(isInFold), fitTemperature(samples.filter((sample) => !isInFold(sample))));
  }).flat();
  return {
    temperature: round4(fitTemperature(samples)),
    rows: states.length,
    held_out: {
      folds: FOLDS,
      before: qualityOf(predictionsAt(samples, currentTemperature)),
      after: qualityOf(heldOut),
    },
  };
}

/** The temperature with the least log loss. The loss is convex in 1/T, so the sign of its slope says where to look. */
export function fitTemperature(samples: readonly Omit<Sample, 'stateKey'>[]): number {
  let [low, high]: readonly [number, number] = TEMPERATURE_RANGE;
  for (let step = 0; step < HALVINGS; step++) {
    const middle = Math.sqrt(low * high);
    const slopes = samples.map(({ logits, label }) =>
      sum(softmax(logits, middle).map((share, at) => share * ((logits[at] as number) - (logits[label] as number)))),
    );
    if (sum(slopes) > 0) low = middle;
    else high = middle;
  }
  return Math.sqrt(low * high);
}

function predictionsAt(samples: readonly Sample[], temperature: number): Prediction[] {
  return samples.map(({ logits, label }) => ({ probabilities: softmax(logits, temperature), label }));
}

function qualityOf(predictions: readonly Prediction[]): Quality {
  const brier = mean(predictions.map((prediction) => brierScore([prediction])));
  return { log_loss: logLoss(predictions), brier, ece: calibrationError(predictions) };
}
