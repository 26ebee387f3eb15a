import type { KevError } from '../core/errors.js';
import type { Answer, DecisionResult, Questions } from './types.js';

// The public types of decideMany, generate and stream. docs/streaming.md is their manual.

/** One item's result, or why it has none. Test `error` to tell which. */
export type DecisionOutcome<Asked extends Questions = Questions> =
  (DecisionResult<Asked> & { error?: undefined }) | { error: KevError; answers?: undefined };

/** Testing `id` narrows `answer` to that question's type. */
export type GeneratedAnswer<Asked extends Questions = Questions> = {
  [Id in keyof Asked & (string | number)]: {
    id: `${Id}`;
    answer: Answer<Asked[Id]>;
    /** Only when this question read just the start of the state. */
    truncated?: true;
  };
}[keyof Asked & (string | number)];
