import type { Tensors } from '../core/tensor.js';
import { serve } from '../threads/serve.js';

// The worker's side of an embedder: all that comes before the network, off the main thread.

/** Tokens that attend only to each other, with their delimiters. */
export type Piece = readonly number[];

export interface SplitText {
  readonly pieces: readonly Piece[];
  readonly isCut: boolean;
}

export interface Inputs {
  split(text: string, signal: AbortSignal): Promise<SplitText>;
  /** The network's inputs but `segments`, for these pieces end to end and padded to `length`. */
  tensors(pieces: readonly Piece[], length: number): Tensors;
  /** How many tokens at the start of a piece are left out of its pooling. */
  readonly skippedTokens?: number;
  close?(): Promise<void>;
}

function methodsWith(loadInputs: (options: never) => Promise<Inputs>) {
  let inputs: Inputs;
  return {
    async load(options: unknown) {
      inputs = await loadInputs(options as never);
      return { skippedTokens: inputs.skippedTokens ?? 0 };
    },
    async split(texts: readonly string[], signal: AbortSignal): Promise<SplitText[]> {
      const split: SplitText[] = [];
      for (const text of texts) split.push(await inputs.split(text, signal));
      return split;
    },
    tensors({ pieces, length }: { pieces: readonly Piece[]; length: number }): Tensors {
      const segments = pieces.flatMap((piece, index) => piece.map(() => index + 1));
      return { ...inputs.tensors(pieces, length), segments: paddedRow(segments, length) };
    },
    unload: (_: undefined) => inputs.close?.(),
  };
}

export type InputsWorker = ReturnType<typeof methodsWith>;

export function serveInputs(loadInputs: (options: never) => Promise<Inputs>): void {
  serve(methodsWith(loadInputs));
}

export function paddedRow(values: readonly number[], length: number): Tensors[string] {
  const data = new Int32Array(length);
  data.set(values);
  return { dtype: 'int32', shape: [1, length], data };
}
