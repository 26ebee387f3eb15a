import { softmax } from '../core/probabilities.js';
import { round4 } from '../core/python-numbers.js';
import { closenessOf, evidenceOf, type Familiarity, isUnder } from './familiarity.js';
import { type Features, product, type Vocabulary, vectorOf } from './features.js';

/** A linear classifier for one question. Its logits may be added to the model's. */
export interface Classifier {
  readonly usesModel: boolean;
  /** Undefined when no error rate was asked for, and null when no threshold keeps within it. */
  readonly threshold: number | null | undefined;
  /** What the model's logits are multiplied by. */
  readonly modelFactor: number;
  /** For each option, the share of the model's odds that it keeps. It is 0 for an option with enough labels. */
  readonly fallbacks: readonly number[];
  readonly floors: Familiarity;
  /** In characters. A longer text is unfamiliar. Files of version 1 have none. */
  readonly maxLength: number | undefined;
  readonly centres: Float32Array;
  readonly vocabulary: Vocabulary;
  readonly weights: Float32Array;
}

export interface Prediction {
  /** Calibrated at temperature 1. */
  readonly logits: readonly number[];
  readonly isUnfamiliar: boolean;
}

/** `modelLogits` are already divided by the model's own temperature, and are needed only if it `usesModel`. */
export function predict(classifier: Classifier, text: Features, modelLogits?: readonly number[]): Prediction {
  const { vocabulary, weights, modelFactor, fallbacks, centres, floors, maxLength = Infinity } = classifier;
  if (classifier.usesModel && !modelLogits) throw new TypeError("this classifier needs the model's logits");
  const vector = vectorOf(vocabulary, text);
  const learned = product(weights, vector, fallbacks.length);
  const logits = fallbacks.map((_, at) => (learned[at] as number) + modelFactor * (modelLogits?.[at] ?? 0));
  const signs = [closenessOf(centres, text.embedding), vector.knownShare, evidenceOf(logits)] as const;
  const isUnfamiliar = isUnder(floors, signs) || text.length > maxLength;
  return withFallbacks(fallbacks, { logits, isUnfamiliar }, modelLogits ?? []);
}

/** Regression learns that an option with next to no labels is never right, so the model's odds for it are added back. */
export function withFallbacks(
  fallbacks: readonly number[],
  prediction: Prediction,
  modelLogits: readonly number[],
): Prediction {
  if (!fallbacks.some(Boolean)) return prediction;
  const { logits, isUnfamiliar } = prediction;
  const modelShares = softmax(modelLogits);
  const rest = modelShares.reduce((total, share, at) => (fallbacks[at] ? total : total + share), 0);
  const mixed = softmax(logits).map((share, at) => {
    const fallback = fallbacks[at] as number;
    // The labels say nothing about text that is unlike them.
    const trust = isUnfamiliar && fallback > 0 ? 1 : fallback;
    return Math.log(rest * share + trust * (modelShares[at] as number) + Number.MIN_VALUE);
  });
  return { logits: mixed, isUnfamiliar };
}

/** The top probability as answers print it, since users compare that with the threshold. */
export function confidenceOf({ logits }: Pick<Prediction, 'logits'>): number {
  return round4(Math.max(...softmax(logits)));
}

export function needsReview(threshold: Classifier['threshold'], prediction: Prediction): boolean {
  return threshold !== undefined && (prediction.isUnfamiliar || confidenceOf(prediction) < (threshold ?? Infinity));
}
