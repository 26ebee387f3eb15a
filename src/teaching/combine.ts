import type { OptionLabel } from '../core/labelling.js';
import { isScarce } from '../core/labels.js';
import { softmax, sum } from '../core/probabilities.js';
import { fitFactors, weightedSum } from './blend.js';
import { type Classifier, type Prediction, withFallbacks } from './classifier.js';
import { evidenceOf, type Familiarity, floorsOf, isUnder } from './familiarity.js';
import type { Fit, TrainingSet } from './learn.js';
import { asStored } from './stored-classifier.js';

// Decides whether the model has anything to add to the labels, and puts the two together.

/** What the model alone makes of a text. */
export interface ModelAnswer {
  /** Already divided by the model's own temperature. */
  readonly logits: readonly number[];
  /** It read only a part of the text, or does not know its language. */
  readonly isPartlyRead: boolean;
}

export type Source = 'labels' | 'model' | 'both';

/** Under this many labels, they cannot show that the model is needless. */
const FEW_LABELS = 40;
/** How much less log loss than the model's own shows that teaching helps. */
const LEAST_GAIN = 1.5;
/** The model is slower than the embedder, so it must save this much log loss a row: about a point of accuracy. */
const MODEL_PRICE = 0.02;
/** Texts that the model reads in part are never automated, so it is left out where more than this share are. */
const MOST_PARTLY_READ = 0.05;
/** The factors to expect for the labels' logits and the model's. */
const EXPECTED = [0.8, 0.5];
/** How many rows of a scarce option the model must expect in vain, for its odds to be halved. */
const PATIENCE = 10;
/** A text this many times as long as any that was taught is unfamiliar: what decides it may be drowned out. */
const LENGTH_MARGIN = 3;

/** `sample` has the model's answers to the first texts. */
export function chooseSource(set: TrainingSet, fit: Fit, sample: readonly ModelAnswer[]): Source {
  const isFew = set.labels.length < FEW_LABELS;
  const partlyRead = sample.filter(({ isPartlyRead }) => isPartlyRead).length;
  if (sample.length === 0 || (!isFew && partlyRead > MOST_PARTLY_READ * sample.length)) return 'labels';
  const [labels, model] = [set.labels.slice(0, sample.length), sample.map(({ logits }) => logits)];
  const { loss } = fitFactors([fit.logits, model], labels, EXPECTED);
  if (fitFactors([model], labels, [1]).loss - loss < LEAST_GAIN) return 'model';
  const isWorthIt = fitFactors([fit.logits], labels, [1]).loss - loss > MODEL_PRICE * labels.length;
  return isFew || isWorthIt || scarceCounts(set).some((count) => count !== undefined) ? 'both' : 'labels';
}

/**
 * Unless the source is the labels alone, `answers` has the model's for every text. The classifier has no threshold yet.
 * Its logits are calibrated once divided by `temperature`, which is 1 unless they are the model's own.
 */
export function combine(
  set: TrainingSet,
  fit: Fit,
  source: Source,
  answers: readonly ModelAnswer[],
): { classifier: Classifier; heldOut: Prediction[]; temperature: number } {
  const model = source === 'labels' ? fit.logits : answers.map(({ logits }) => logits);
  const factors = factorsOf(source, [fit.logits, model], set.labels);
  const [ownFactor, modelFactor] = factors as [number, number];
  const rows = fit.logits.map((own, row) => {
    const logits = weightedSum([own, model[row] as number[]], factors);
    const signs = [fit.closeness[row], fit.knownShares[row], evidenceOf(logits)] as Familiarity;
    return { logits, signs };
  });
  const covered = rows.flatMap(({ signs }, row) => (typeof set.labels[row] === 'number' ? [signs] : []));
  const floors = floorsOf(covered, set.type === 'choice' && set.optionCount > 2);
  const fallbacks = source === 'both' ? fallbacksOf(set, answers) : new Array<number>(set.optionCount).fill(0);
  const classifier: Classifier = {
    ...{ usesModel: source !== 'labels', threshold: undefined, modelFactor, fallbacks, floors },
    maxLength: LENGTH_MARGIN * set.texts.reduce((most, { length }) => Math.max(most, length), 0),
    centres: asStored(fit.centres),
    vocabulary: { ...fit.vocabulary, idf: asStored(fit.vocabulary.idf) },
    weights: asStored(fit.weights.map((weight) => weight * ownFactor)),
  };
  const heldOut = rows.map(({ logits, signs }, row) =>
    withFallbacks(fallbacks, { logits, isUnfamiliar: isUnder(floors, signs) }, model[row] as number[]),
  );
  const [scale = 1] = source === 'model' ? fitFactors([model], set.labels, [1]).factors : [];
  return { classifier, heldOut, temperature: 1 / scale };
}

function factorsOf(source: Source, logits: Fit['logits'][], labels: readonly OptionLabel[]): readonly number[] {
  if (source === 'both') return fitFactors(logits, labels, EXPECTED).factors;
  return source === 'labels' ? [1, 0] : [0, 1];
}

/** For each option, its number of labels if that is too few to learn it from. */
function scarceCounts({ labels, optionCount }: TrainingSet): (number | undefined)[] {
  return Array.from({ length: optionCount }, (_, option) => {
    const count = labels.filter((label) => label === option).length;
    return isScarce(count, labels.length / optionCount) ? count : undefined;
  });
}

function fallbacksOf(set: TrainingSet, answers: readonly ModelAnswer[]): number[] {
  const modelShares = answers.map(({ logits }) => softmax(logits));
  return scarceCounts(set).map((seen, option) => {
    if (seen === undefined) return 0;
    const expected = sum(modelShares.map((shares) => shares[option] as number));
    return Math.min(1, (PATIENCE + seen) / (PATIENCE + expected));
  });
}
