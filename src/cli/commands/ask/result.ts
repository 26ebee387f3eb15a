import type { RequestParts } from '../../../core/request.js';

// What a model in this process and a server both give. docs/requests.md describes it.

export type Answer = {
  readonly taught?: true;
  readonly review?: true;
  readonly evidence?: { readonly text: string };
} & (
  | { readonly type: 'noul'; readonly noul: number }
  | { readonly type: 'choice'; readonly choice: string; readonly probabilities: Readonly<Record<string, number>> }
  | {
      readonly type: 'score';
      readonly legend: Readonly<Record<string, string>>;
      readonly probabilities: Readonly<Record<string, number>>;
    }
);

export interface Result {
  /** All of it, with its keys in their order. */
  readonly json: string;
  readonly answers: Readonly<Record<string, Answer>>;
  /** A lone question's, unrounded. A server gives none. */
  readonly probabilities?: readonly number[];
  readonly truncated?: boolean;
  readonly warnings?: readonly string[];
}

export interface Answerer {
  /** Throws if no state could be answered with these questions. */
  check(questionsJson: string): Promise<unknown>;
  answer(request: RequestParts, signal: AbortSignal): Promise<Result>;
  close(): Promise<void> | void;
}

/** `place` is the state that the message is about. */
export type Notify = (message: string, place?: string) => void;

export const DEFAULT_THRESHOLD = 0.5;

export function readResult(json: string): Result {
  return { ...JSON.parse(json), json };
}
