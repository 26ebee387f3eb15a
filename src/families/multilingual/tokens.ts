import type { Encoded, EncodedRequest } from '../../core/request.js';
import type { Window } from '../family.js';

// What the multilingual model's encoder gives its runner.

/** A row is the state, an instruction and one option. The state's vector is a mean, which a longer text would blur. */
export const WINDOW: Window = { tokens: 1280, options: 255 };

export interface MultilingualState extends Encoded {
  /** Without delimiters, as far as the window could take them. */
  readonly ids: readonly number[];
}

export interface MultilingualPrompt extends Encoded {
  /** The instruction's tokens, then each option's. */
  readonly texts: readonly (readonly number[])[];
}

export type MultilingualRequest = EncodedRequest<MultilingualState, MultilingualPrompt>;
