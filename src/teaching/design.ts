import { FEWEST_TEXTS, type Features, type Vector, type Vocabulary, vectorOf, vocabularyOf } from './features.js';
import { dot, type Matrix } from './ridge.js';

/** How much each kind of feature counts: the prior variance of its weights. */
export interface FeatureWeights {
  readonly lastLayer: number;
  readonly otherLayers: number;
  readonly words: number;
}

/** Embeddings that hardly differ are not magnified further, as the weights would then be too large to store well. */
const LEAST_SPREAD = 0.1;
const NO_EMBEDDING = new Float32Array(0);

/** The texts of a training set as vectors, with each layer of the embedding centred and scaled to unit mean length. */
export class Design {
  readonly vocabulary: Vocabulary;
  readonly vectors: readonly Vector[];
  /** Each text's words, less those that the vocabulary would lose without that text. */
  readonly heldOutWords: readonly (Vector & { knownShare: number })[];
  private readonly width: number;
  private readonly mean: Float64Array;
  private readonly spreads: readonly number[];
  private grams: { layers: Matrix[]; words: Matrix; heldOutWords: Matrix } | undefined;

  constructor(
    private readonly texts: readonly Features[],
    private readonly layers: number,
    optionCount: number,
  ) {
    this.width = texts[0]?.embedding.length ?? 0;
    this.mean = new Float64Array(this.width).map(
      (_, at) => texts.reduce((total, { embedding }) => total + (embedding[at] as number), 0) / texts.length,
    );
    const size = this.width / layers;
    // Each layer is of unit length, so its variance is what the mean lacks of that.
    this.spreads = Array.from({ length: layers }, (_, layer) =>
      Math.sqrt(Math.max(LEAST_SPREAD ** 2, 1 - dot(this.mean, layer * size, this.mean, layer * size, size))),
    );
    this.vocabulary = vocabularyOf(texts, optionCount);
    this.vectors = texts.map(({ words, embedding }) =>
      vectorOf(this.vocabulary, {
        words,
        embedding: embedding.map((value, at) => (value - (this.mean[at] as number)) / this.spreadAt(at)),
      }),
    );
    const shared = vocabularyOf(texts, optionCount, FEWEST_TEXTS + 1);
    this.heldOutWords = texts.map(({ words }) => vectorOf(shared, { words, embedding: NO_EMBEDDING }));
  }

  /** For each column of a vector. */
  variances(weights: FeatureWeights): Float32Array {
    return new Float32Array(this.width + 1 + this.vocabulary.idf.length).map((_, column) => {
      if (column < this.width) return this.layerWeight(weights, this.layerAt(column));
      return column === this.width ? 1 : weights.words;
    });
  }

  /** The vectors' dot products under those variances, as `Ridge` takes them. */
  gram(weights: FeatureWeights): [gram: Matrix, heldOutGram: Matrix] {
    this.grams ??= this.partGrams();
    const dense = new Float64Array(this.grams.words.length).fill(1);
    const add = (total: Matrix, part: Matrix, times: number): Matrix => {
      for (let at = 0; at < total.length; at++) (total[at] as number) += times * (part[at] as number);
      return total;
    };
    for (const [layer, part] of this.grams.layers.entries()) add(dense, part, this.layerWeight(weights, layer));
    return [add(dense.slice(), this.grams.words, weights.words), add(dense, this.grams.heldOutWords, weights.words)];
  }

  /** Turns weights for these vectors into weights for embeddings as the embedder gives them. */
  unscaled(weights: Float32Array, optionCount: number): Float32Array {
    const plain = weights.slice();
    for (let at = 0; at < this.width * optionCount; at++) {
      const column = Math.floor(at / optionCount);
      (plain[at] as number) /= this.spreadAt(column);
      (plain[this.width * optionCount + (at % optionCount)] as number) -=
        (plain[at] as number) * (this.mean[column] as number);
    }
    return plain;
  }

  private layerAt(column: number): number {
    return Math.floor((column * this.layers) / this.width);
  }

  private spreadAt(column: number): number {
    return this.spreads[this.layerAt(column)] as number;
  }

  private layerWeight({ lastLayer, otherLayers }: FeatureWeights, layer: number): number {
    if (this.layers === 1) return lastLayer + otherLayers;
    return layer === 0 ? lastLayer : otherLayers / (this.layers - 1);
  }

  private partGrams(): NonNullable<Design['grams']> {
    const [count, size] = [this.texts.length, this.width / this.layers];
    const rows = this.vectors.map(({ values }) => Float64Array.from(values.subarray(0, this.width)));
    const layers = this.spreads.map((_, layer) => {
      const gram = new Float64Array(count * count);
      for (const [a, row] of rows.entries()) {
        for (let b = 0; b <= a; b++) {
          const value = dot(row, layer * size, rows[b] as Float64Array, layer * size, size);
          gram[a * count + b] = value;
          gram[b * count + a] = value;
        }
      }
      return gram;
    });
    const words = this.texts.map((text) => vectorOf(this.vocabulary, { ...text, embedding: NO_EMBEDDING }));
    return { layers, words: wordGram(words, words), heldOutWords: wordGram(this.heldOutWords, words) };
  }
}

/** Through an inverted index. The vectors have no embedding, so their first entry is the intercept, which is skipped. */
function wordGram(rows: readonly Vector[], columns: readonly Vector[]): Matrix {
  const postings = new Map<number, number[]>();
  for (const [text, vector] of columns.entries()) {
    for (let at = 1; at < vector.columns.length; at++) {
      const word = vector.columns[at] as number;
      if (!postings.has(word)) postings.set(word, []);
      postings.get(word)?.push(text, vector.values[at] as number);
    }
  }
  const gram = new Float64Array(rows.length * columns.length);
  for (const [row, vector] of rows.entries()) {
    for (let at = 1; at < vector.columns.length; at++) {
      const [pairs, value] = [postings.get(vector.columns[at] as number) as number[], vector.values[at] as number];
      for (let pair = 0; pair < pairs.length; pair += 2) {
        (gram[row * columns.length + (pairs[pair] as number)] as number) += value * (pairs[pair + 1] as number);
      }
    }
  }
  return gram;
}
