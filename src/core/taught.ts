import type { RenderedQuestion } from './request.js';

// All that the runtime knows of teaching. src/teaching implements it.

/** A state as taught questions read it. */
export interface StateText {
  /** All of it, as rendered, with any date facts. */
  readonly text: string;
  /** The names of an object's fields. Undefined for a string, and empty for other JSON. */
  readonly fields: readonly string[] | undefined;
  readonly dateFacts: boolean;
}

/** What the model made of a state, for one taught question. */
export interface ModelOutput {
  /** Raw: at temperature 1. Only with `usesModel`. */
  readonly logits?: readonly number[] | undefined;
  /** Only with `usesMinilm`. */
  readonly embedding?: Float32Array | undefined;
  /** The model does not know the state's language. */
  readonly isUnreadable: boolean;
  /** With `isOnFormerBuild`: these are not the logits that the former build would have given. */
  readonly hasChanged: boolean;
}

export interface TaughtAnswer {
  readonly logits: readonly number[];
  readonly needsReview: boolean;
  readonly warning?: string | undefined;
}

/** How a taught file answers one question. */
export interface TaughtMatch {
  /** False for a question that the file lists, but had too few labels to learn. */
  readonly isTaught: boolean;
  /** It has a saved threshold, under which answers are marked for review. */
  readonly hasThreshold: boolean;
  readonly usesModel: boolean;
  /** It was taught on the model's former build. */
  readonly isOnFormerBuild: boolean;
  /** It needs all-MiniLM-L6-v2's embedding of the state's start, which the starter computes anyway. */
  readonly usesMinilm: boolean;
  /** It reads a state of any length itself. If it uses the model, that reads only the start, which is a cut. */
  readonly readsWholeText: boolean;
  /** A request's questions are given the same `state` object, so that it is read once. */
  answer(state: StateText, output: ModelOutput, signal?: AbortSignal): Promise<TaughtAnswer>;
}

/** The taught files that a model was loaded with. */
export interface TaughtAnswers {
  match(question: RenderedQuestion): TaughtMatch | undefined;
  /** Says so if a question that has no match was probably meant to have one. */
  warningFor(unmatched: RenderedQuestion): string | undefined;
}
