import { softmax } from '../core/probabilities.js';
import { closenessOf, evidenceOf, type Familiarity, isUnder } from './familiarity.js';
import { product } from './regression.js';
import type { Lesson } from './stored-lesson.js';
import { type Text, vectorOf } from './vectors.js';

export interface Features extends Text {
  /** The model's, already divided by its own temperature. A lesson needs them only if it `usesModel`. */
  readonly logits?: readonly number[];
}

export interface TaughtAnswer {
  /** Calibrated at temperature 1. */
  readonly logits: number[];
  readonly isUnfamiliar: boolean;
}

export function applyLesson(lesson: Lesson, features: Features): TaughtAnswer {
  const { vocabulary, weights, modelFactor, fallbacks, centres } = lesson;
  if (lesson.usesModel && !features.logits) throw new TypeError("this lesson needs the model's logits");
  const modelLogits = features.logits ?? [];
  const vector = vectorOf(vocabulary, features);
  const learned = product(weights, vector, fallbacks.length);
  const logits = fallbacks.map((_, at) => (learned[at] as number) + modelFactor * (modelLogits[at] ?? 0));
  return answerOf(lesson, logits, modelLogits, [
    closenessOf(centres, features.embedding),
    vector.knownShare,
    evidenceOf(logits),
  ]);
}

/** Regression learns that an option with next to no labels is never right, so the model's odds for it are added back. */
export function answerOf(
  { floors, fallbacks }: Pick<Lesson, 'floors' | 'fallbacks'>,
  logits: number[],
  modelLogits: readonly number[],
  familiarity: Familiarity,
): TaughtAnswer {
  const isUnfamiliar = isUnder(floors, familiarity);
  if (!fallbacks.some(Boolean)) return { logits, isUnfamiliar };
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
