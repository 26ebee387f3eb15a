import { coverageCurve, errorBound, isRight } from '../core/coverage.js';
import { isScarce } from '../core/labels.js';
import { softmax, sum } from '../core/probabilities.js';
import { type Blend, blendedLogits, blendOf, MODEL_ALONE, SETTINGS } from './blend.js';
import { crossValidate, distinct, FOLDS, type HeldOut, type Labels, type Row, study } from './cross-validation.js';
import { evidenceOf, type Familiarity, floorsOf } from './familiarity.js';
import { answerOf, type TaughtAnswer } from './lesson.js';
import { asStored, type Lesson } from './stored-lesson.js';
import { FIRST_WORD_COLUMN } from './vectors.js';

export const MOST_ROWS = 50_000;

export interface Task extends Labels {
  readonly maxError?: number;
  readonly isModelCostly: boolean;
}

export interface Automation {
  readonly threshold: number | null;
  /** The share of different texts that need no review. */
  readonly share: number;
  readonly errorBound: number | null;
}

export interface Learned {
  readonly lesson: Lesson;
  readonly isTaught: boolean;
  /** The accuracy of the model alone. */
  readonly before: number;
  /** The accuracy of out-of-fold answers. It equals `before` for a question that stays untaught. */
  readonly after: number;
  readonly automation?: Automation;
}

/** How many rows of a scarce option the model must expect in vain, for its odds to be halved. */
const PATIENCE = 50;
const LEAST_FALLBACK = 0.1;

/** Needs `FEWEST_ROWS` rows, and two labels or more among them. */
export function learn(task: Task, onProgress?: (share: number) => void): Learned {
  let fits = 0;
  const onFit = (): void => onProgress?.(++fits / ((FOLDS + 1) * SETTINGS.length + 1));
  const heldOut = crossValidate(task, SETTINGS, onFit);
  const texts = distinct(heldOut);
  const fallbacks = fallbacksOf(texts, task.optionCount);
  const hasFallback = fallbacks.some(Boolean);
  const blend = blendOf(texts, task.isModelCostly && !hasFallback);
  const untaught = rehearse(task, heldOut, MODEL_ALONE, new Array(task.optionCount).fill(0));
  const taught = blend && rehearse(task, heldOut, blend, fallbacks);
  const chosen = taught && isBeyondLuck(untaught, taught) ? taught : untaught;
  const automation = task.maxError === undefined ? undefined : automationOf(texts, chosen.answer, task.maxError);
  const modelFactor = sum(SETTINGS.map((setting, at) => setting.modelFactor * (chosen.blend[at] as number)));
  const lesson: Lesson = {
    usesModel: modelFactor > 0 || hasFallback,
    threshold: automation?.threshold,
    modelFactor,
    fallbacks: chosen.fallbacks,
    floors: chosen.floors,
    ...fitBlend(task, chosen.blend, onFit),
  };
  onProgress?.(1);
  const accuracies = { before: untaught.accuracy, after: chosen.accuracy };
  return { lesson, isTaught: chosen === taught, ...accuracies, ...(automation && { automation }) };
}

/** Answers held-out rows as a lesson with this blend would. */
function rehearse(task: Task, heldOut: readonly HeldOut[], blend: Blend, fallbacks: readonly number[]) {
  const signsOf = (row: HeldOut): Familiarity => [row.closeness, row.knownShare, evidenceOf(blendedLogits(blend, row))];
  const floors = floorsOf(distinct(heldOut).map(signsOf), task.type === 'choice' && task.optionCount > 2);
  const answer = (row: HeldOut): TaughtAnswer =>
    answerOf({ floors, fallbacks }, blendedLogits(blend, row), row.logits, signsOf(row));
  const predictions = heldOut.map((row) => ({ probabilities: softmax(answer(row).logits), label: row.label }));
  const marks = predictions.map(isRight).map(Number);
  const loss = -sum(predictions.map(({ probabilities, label }) => Math.log(probabilities[label] as number)));
  return { blend, fallbacks, floors, answer, marks, loss, accuracy: sum(marks) / marks.length };
}

type Rehearsal = ReturnType<typeof rehearse>;

/** The rows mended must outnumber those spoilt by about a standard error, unless the log loss falls by a quarter. */
function isBeyondLuck(before: Rehearsal, after: Rehearsal): boolean {
  const changed = after.marks.filter((mark, at) => mark !== before.marks[at]).length;
  const luck = after.loss < 0.75 * before.loss ? 0 : Math.max(0, Math.sqrt(changed) - 1);
  return sum(after.marks) - sum(before.marks) >= luck;
}

function fitBlend(task: Task, blend: Blend, onFit: () => void): Pick<Lesson, 'centres' | 'vocabulary' | 'weights'> {
  const { vocabulary, centres, weightsFor } = study(task, onFit);
  const weights = new Float32Array((FIRST_WORD_COLUMN + vocabulary.rarities.length) * task.optionCount);
  for (const [at, setting] of SETTINGS.entries()) {
    const times = blend[at] as number;
    if (times === 0) continue;
    weightsFor(setting).forEach((weight, index) => {
      (weights[index] as number) += times * weight;
    });
  }
  return {
    centres: asStored(centres),
    vocabulary: { ...vocabulary, rarities: asStored(vocabulary.rarities) },
    weights: asStored(weights),
  };
}

function fallbacksOf(texts: readonly Row[], optionCount: number): number[] {
  const modelShares = texts.map(({ logits }) => softmax(logits));
  return Array.from({ length: optionCount }, (_, option) => {
    const seen = texts.filter(({ label }) => label === option).length;
    if (!isScarce(seen, texts.length / optionCount)) return 0;
    const expected = sum(modelShares.map((shares) => shares[option] as number));
    return Math.min(1, Math.max(LEAST_FALLBACK, (PATIENCE + seen) / (PATIENCE + expected)));
  });
}

/** The lowest threshold at which the error bound of the familiar texts is within `maxError`. */
function automationOf(texts: readonly HeldOut[], answer: (row: HeldOut) => TaughtAnswer, maxError: number): Automation {
  const familiar = texts.flatMap((row) => {
    const { logits, isUnfamiliar } = answer(row);
    return isUnfamiliar ? [] : [{ probabilities: softmax(logits), label: row.label }];
  });
  const point = coverageCurve(familiar).findLast((one) => errorBound(one) <= maxError);
  if (!point) return { threshold: null, share: 0, errorBound: null };
  return { threshold: point.threshold, share: point.rows / texts.length, errorBound: errorBound(point) };
}
