/** What a taught file stores of an embedder. */
export interface EmbedderPin {
  /** A name from the catalogue, or a Hub id. */
  readonly id: string;
  /** Changes whenever the vectors would: a Hub commit, or a fingerprint. */
  readonly revision: string;
}

export interface Embedding {
  /** One unit vector for each of the embedder's layers, end to end. The last layer's comes first. */
  readonly vector: Float32Array;
  /** The text was too long, so the vector is that of its start. */
  readonly isCut: boolean;
}

/** Texts go in, and vectors come out. A text's vector depends on no other text, beyond rounding. */
export interface Embedder extends EmbedderPin {
  /** Of a whole vector. */
  readonly width: number;
  readonly layers: number;
  /** Calls may overlap. They share passes, and take turns, so a short call does not wait for a long one. */
  embed(texts: readonly string[], signal?: AbortSignal): Promise<Embedding[]>;
  /** Refuses new calls, finishes the others, then frees the model. */
  close(): Promise<void>;
}
