import { centresOf, closenessOf } from './familiarity.js';
import { fitWeights, product } from './regression.js';
import { FIRST_WORD_COLUMN, type Text, vectorOf, vocabularyOf } from './vectors.js';

export interface Row extends Text {
  readonly logits: readonly number[];
  readonly label: number;
  /** Equal for copies of a text. */
  readonly group: string;
}

export interface Labels {
  readonly type: 'noul' | 'choice' | 'score';
  readonly optionCount: number;
  readonly rows: readonly Row[];
}

export interface Setting {
  readonly modelFactor: number;
  readonly variance: number;
}

/** A row, as fits that never saw its text found it. */
export interface HeldOut extends Row {
  /** Its logits by each setting. */
  readonly tried: readonly Float32Array[];
  readonly closeness: number;
  readonly knownShare: number;
}

export const FOLDS = 4;
const LEVEL_CORRELATION = 0.75;

export function crossValidate(labels: Labels, settings: readonly Setting[], onFit: () => void): HeldOut[] {
  const { rows, optionCount } = labels;
  // Dealt in order of label, so that each fold has its share of each.
  const dealt = distinct(rows).sort((a, b) => a.label - b.label);
  const foldOf = new Map(dealt.map(({ group }, at) => [group, at % FOLDS]));
  return Array.from({ length: FOLDS }, (_, fold) => {
    const isInFold = ({ group }: Row): boolean => foldOf.get(group) === fold;
    const { vocabulary, centres, weightsFor } = study({ ...labels, rows: rows.filter((row) => !isInFold(row)) }, onFit);
    const fits = settings.map((setting) => ({ ...setting, weights: weightsFor(setting) }));
    return rows.filter(isInFold).map((row) => {
      const vector = vectorOf(vocabulary, row);
      const tried = fits.map(({ weights, modelFactor }) => {
        const learned = product(weights, vector, optionCount);
        return Float32Array.from(row.logits, (logit, at) => (learned[at] as number) + modelFactor * logit);
      });
      return { ...row, tried, closeness: closenessOf(centres, row.embedding), knownShare: vector.knownShare };
    });
  }).flat();
}

/** What rows teach at any setting, and a way to fit them at one. */
export function study({ type, optionCount, rows }: Labels, onFit: () => void) {
  const texts = distinct(rows);
  const vocabulary = vocabularyOf(texts, optionCount);
  const encoded = rows.map((row) => ({ row, vector: vectorOf(vocabulary, row) }));
  const columnCount = FIRST_WORD_COLUMN + vocabulary.rarities.length;
  const correlation = type === 'score' ? LEVEL_CORRELATION : 0;
  const weightsFor = ({ modelFactor, variance }: Setting): Float32Array => {
    const examples = (variance === 0 ? [] : encoded).map(({ row, vector }) => ({
      vector,
      label: row.label,
      offsets: row.logits.map((logit) => logit * modelFactor),
    }));
    const weights = fitWeights({ examples, columnCount, optionCount, variance, correlation });
    onFit();
    return weights;
  };
  return { vocabulary, centres: centresOf(texts, optionCount), weightsFor };
}

/** One row for each text, since copies are one piece of evidence. */
export function distinct<Item extends Row>(rows: readonly Item[]): Item[] {
  return [...new Map(rows.map((row) => [row.group, row])).values()];
}
