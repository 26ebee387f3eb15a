import type { Design, FeatureWeights } from './design.js';
import { product } from './features.js';
import { fitLogistic } from './logistic.js';
import { Ridge } from './ridge.js';

/** One way to fit the labels, with its cross-validation. */
export interface Candidate {
  /** Each text's logits, from a fit that never saw it. */
  readonly heldOut: readonly (readonly number[])[];
  /** From a fit on all the texts. */
  weights(): Float32Array;
}

/** For each text, the probability of each option. */
export type Targets = readonly (readonly number[])[];

/** Ridge is the more accurate on few rows, but its cost grows with their cube. Logistic regression takes over here. */
export const MOST_RIDGE_ROWS = 1000;

const RIDGE_SETTINGS: readonly (FeatureWeights & { readonly penalty: number })[] = [
  { lastLayer: 1, otherLayers: 1, words: 1, penalty: 0.5 },
  { lastLayer: 1, otherLayers: 1, words: 1, penalty: 3 },
  { lastLayer: 2, otherLayers: 0.3, words: 0, penalty: 0.5 },
  { lastLayer: 2, otherLayers: 0.3, words: 0, penalty: 3 },
  { lastLayer: 0.5, otherLayers: 1, words: 3, penalty: 2 },
  { lastLayer: 0.05, otherLayers: 0.05, words: 3, penalty: 1 },
];
const LOGISTIC_SETTINGS: readonly FeatureWeights[] = [
  { lastLayer: 1, otherLayers: 1, words: 1 },
  { lastLayer: 6, otherLayers: 6, words: 6 },
  { lastLayer: 8, otherLayers: 2, words: 0 },
];
const FOLDS = 4;
/** Ridge predicts probabilities, and about this multiple of them makes calibrated logits. */
const RIDGE_SCALE = 6;

/** Gives the candidates for any labels of these texts. Questions with the same texts share the costly part of ridge. */
export function candidatesOn(design: Design): (targets: Targets, onProgress: (share: number) => void) => Candidate[] {
  if (design.vectors.length > MOST_RIDGE_ROWS) return (targets, onProgress) => logistic(design, targets, onProgress);
  const ridges: Ridge[] = [];
  return (targets, onProgress) =>
    RIDGE_SETTINGS.map((setting, at) => {
      ridges[at] ??= new Ridge(...design.gram(setting), setting.penalty);
      onProgress((at + 1) / RIDGE_SETTINGS.length);
      return ridgeCandidate(design, ridges[at], setting, targets);
    });
}

function ridgeCandidate(design: Design, ridge: Ridge, setting: FeatureWeights, targets: Targets): Candidate {
  const optionCount = targets[0]?.length ?? 0;
  const { coefficients, heldOut } = ridge.fit(
    Array.from({ length: optionCount }, (_, option) =>
      Float64Array.from(targets, (shares) => RIDGE_SCALE * ((shares[option] as number) - 1 / optionCount)),
    ),
  );
  return {
    heldOut: targets.map((_, row) => heldOut.map((column) => column[row] as number)),
    weights() {
      const variances = design.variances(setting);
      const weights = new Float32Array(variances.length * optionCount);
      for (const [row, { columns, values }] of design.vectors.entries()) {
        const own = coefficients.map((column) => column[row] as number);
        columns.forEach((column, at) => {
          const value = (variances[column] as number) * (values[at] as number);
          for (let option = 0; option < optionCount; option++) {
            (weights[column * optionCount + option] as number) += value * (own[option] as number);
          }
        });
      }
      return weights;
    },
  };
}

/** The texts are in random order, so dealing them out makes random folds. */
function logistic(design: Design, targets: Targets, onProgress: (share: number) => void): Candidate[] {
  const { vectors } = design;
  let fits = 0;
  return LOGISTIC_SETTINGS.map((setting) => {
    const variances = design.variances(setting);
    const folds = Array.from({ length: FOLDS }, (_, fold) => {
      const isOutside = (_: unknown, row: number): boolean => row % FOLDS !== fold;
      const weights = fitLogistic({
        vectors: vectors.filter(isOutside),
        targets: targets.filter(isOutside),
        variances,
      });
      onProgress(++fits / (FOLDS * LOGISTIC_SETTINGS.length));
      return weights;
    });
    return {
      heldOut: vectors.map((vector, row) => [
        ...product(folds[row % FOLDS] as Float32Array, vector, targets[0]?.length ?? 0),
      ]),
      weights: () => fitLogistic({ vectors, targets, variances }),
    };
  });
}
