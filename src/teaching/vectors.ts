import type { Vector } from './regression.js';
import type { Words } from './words.js';

export const EMBEDDING_SIZE = 384;
/** A vector holds the embedding, a constant for the intercept, and then the words. */
export const FIRST_WORD_COLUMN = EMBEDDING_SIZE + 1;

export interface Text {
  readonly words: Words;
  /** Of unit length. */
  readonly embedding: Float32Array;
}

export interface Vocabulary {
  /** Each known hash's place in `rarities`, in that order. */
  readonly places: ReadonlyMap<number, number>;
  /** Inverse document frequencies, where 1 is that of an unknown word. */
  readonly rarities: Float32Array;
}

const INTERCEPT = 1;
/** The length of the words' part, beside the embedding's 1. */
const WORDS_LENGTH = 1.4;
/** What only one text says teaches little, and would let a reader of the lesson piece that text together. */
const FEWEST_TEXTS = 2;
const MOST_WORDS = 100_000;
const MOST_WEIGHTS = 3_000_000;

/** The commonest words of different texts. */
export function vocabularyOf(texts: readonly Text[], optionCount: number): Vocabulary {
  const textCounts = new Map<number, number>();
  for (const { words } of texts) {
    for (const hash of words.hashes) textCounts.set(hash, (textCounts.get(hash) ?? 0) + 1);
  }
  const kept = [...textCounts]
    .filter(([, count]) => count >= FEWEST_TEXTS)
    .sort(([a, aCount], [b, bCount]) => bCount - aCount || a - b)
    .slice(0, Math.min(MOST_WORDS, MOST_WEIGHTS / optionCount));
  const rarity = (count: number): number => 1 + Math.log((1 + texts.length) / (1 + count));
  return {
    places: new Map(kept.map(([hash], place) => [hash, place])),
    rarities: Float32Array.from(kept, ([, count]) => rarity(count) / rarity(0)),
  };
}

/** Words are sublinear TF-IDF. Unknown ones count in the length, so a text with few known words leans on them less. */
export function vectorOf(
  { places, rarities }: Vocabulary,
  { words, embedding }: Text,
): Vector & { knownShare: number } {
  const known: number[] = [];
  const strengths: number[] = [];
  let knownSquares = 0;
  let squares = Number.MIN_VALUE;
  words.hashes.forEach((hash, at) => {
    const place = places.get(hash);
    const strength =
      (1 + Math.log(words.counts[at] as number)) * (place === undefined ? 1 : (rarities[place] as number));
    squares += strength ** 2;
    if (place === undefined) return;
    knownSquares += strength ** 2;
    known.push(FIRST_WORD_COLUMN + place);
    strengths.push(strength);
  });
  const columns = new Uint32Array(FIRST_WORD_COLUMN + known.length);
  for (let column = 0; column < FIRST_WORD_COLUMN; column++) columns[column] = column;
  columns.set(known, FIRST_WORD_COLUMN);
  const values = new Float32Array(columns.length);
  values.set(embedding);
  values.set(
    [INTERCEPT, ...strengths.map((strength) => (strength * WORDS_LENGTH) / Math.sqrt(squares))],
    EMBEDDING_SIZE,
  );
  return { columns, values, knownShare: knownSquares / squares };
}
