import type { Words } from './words.js';

/** What a classifier reads of a text. */
export interface Features {
  readonly words: Words;
  /** One unit vector for each of the embedder's layers, end to end. */
  readonly embedding: Float32Array;
  /** In characters. */
  readonly length: number;
}

/** A sparse vector. */
export interface Vector {
  readonly columns: Uint32Array;
  readonly values: Float32Array;
}

export interface Vocabulary {
  /** Each known hash's place in `idf`, in that order. */
  readonly places: ReadonlyMap<number, number>;
  /** Inverse document frequencies, scaled so that an unknown word's would be 1. */
  readonly idf: Float32Array;
}

/** The length of the words' part of a vector. Stored weights depend on it. */
const WORDS_LENGTH = 1.4;
/** A word that only one text has teaches little, and would let a reader of the taught file piece that text together. */
export const FEWEST_TEXTS = 2;
const MOST_WORDS = 100_000;
const MOST_WEIGHTS = 3_000_000;

/** The words that `fewestTexts` or more of the texts have, the commonest first. */
export function vocabularyOf(texts: readonly Features[], optionCount: number, fewestTexts = FEWEST_TEXTS): Vocabulary {
  const textCounts = new Map<number, number>();
  for (const { words } of texts) {
    for (const hash of words.hashes) textCounts.set(hash, (textCounts.get(hash) ?? 0) + 1);
  }
  const kept = [...textCounts]
    .filter(([, count]) => count >= fewestTexts)
    .sort(([a, aCount], [b, bCount]) => bCount - aCount || a - b)
    .slice(0, Math.min(MOST_WORDS, MOST_WEIGHTS / optionCount));
  const idfOf = (count: number): number => 1 + Math.log((1 + texts.length) / (1 + count));
  return {
    places: new Map(kept.map(([hash], place) => [hash, place])),
    idf: Float32Array.from(kept, ([, count]) => idfOf(count) / idfOf(0)),
  };
}

/**
 * The embedding, a 1 for the intercept, and then the words' sublinear TF-IDF. Unknown words count in the length, so a
 * text with few known words leans on them less. `knownShare` is their share of the squared length.
 */
export function vectorOf(
  { places, idf }: Vocabulary,
  { words, embedding }: Pick<Features, 'words' | 'embedding'>,
): Vector & { knownShare: number } {
  const firstWord = embedding.length + 1;
  const known: number[] = [];
  const strengths: number[] = [];
  let knownSquares = 0;
  let squares = Number.MIN_VALUE;
  words.hashes.forEach((hash, at) => {
    const place = places.get(hash);
    const strength = (1 + Math.log(words.counts[at] as number)) * (place === undefined ? 1 : (idf[place] as number));
    squares += strength ** 2;
    if (place === undefined) return;
    knownSquares += strength ** 2;
    known.push(firstWord + place);
    strengths.push(strength);
  });
  const columns = new Uint32Array(firstWord + known.length);
  for (let column = 0; column < firstWord; column++) columns[column] = column;
  columns.set(known, firstWord);
  const values = new Float32Array(columns.length);
  values.set(embedding);
  values.set([1, ...strengths.map((strength) => (strength * WORDS_LENGTH) / Math.sqrt(squares))], embedding.length);
  return { columns, values, knownShare: knownSquares / squares };
}

/** Weights are a matrix with a row for each column of a vector, and an entry in it for each option. */
export function product(weights: Float32Array, { columns, values }: Vector, optionCount: number): Float64Array {
  const sums = new Float64Array(optionCount);
  let at = 0;
  // Logistic regression spends nearly all its time here, so it takes four columns at once.
  for (; at + 4 <= columns.length; at += 4) {
    const a = (columns[at] as number) * optionCount;
    const b = (columns[at + 1] as number) * optionCount;
    const c = (columns[at + 2] as number) * optionCount;
    const d = (columns[at + 3] as number) * optionCount;
    const valueA = values[at] as number;
    const valueB = values[at + 1] as number;
    const valueC = values[at + 2] as number;
    const valueD = values[at + 3] as number;
    for (let option = 0; option < optionCount; option++) {
      (sums[option] as number) +=
        valueA * (weights[a + option] as number) +
        valueB * (weights[b + option] as number) +
        valueC * (weights[c + option] as number) +
        valueD * (weights[d + option] as number);
    }
  }
  for (; at < columns.length; at++) {
    const start = (columns[at] as number) * optionCount;
    for (let option = 0; option < optionCount; option++) {
      (sums[option] as number) += (values[at] as number) * (weights[start + option] as number);
    }
  }
  return sums;
}
