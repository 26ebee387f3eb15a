import type { Encoded, EncodedRequest } from '../../core/request.js';
import type { Window } from '../family.js';

// What the starter's encoder gives its runner.

/** A row is the state, an instruction and one option: a thousand tokens of state beside any usual question. */
export const WINDOW: Window = { tokens: 1280, options: 255 };
/** The tokens that either network takes in a pass. */
export const PASS_TOKENS = 256;
/** How much of a text fits a pass, between its two delimiters. */
export const PIECE_TOKENS = PASS_TOKENS - 2;
/** The reader takes a pass for each option, so it leaves longer lists to the topic network. */
export const MOST_OPTIONS_READ = 8;

export interface Sentence {
  /** How many of the topic network's tokens come before it, and are in it. */
  readonly start: number;
  readonly tokens: number;
  /** The reader's tokens. */
  readonly ids: readonly number[];
}

export interface StarterState extends Encoded {
  /** The topic network's tokens, between delimiters, as far as the window could take them. */
  readonly ids: readonly number[];
  readonly sentences: readonly Sentence[];
}

export interface StarterPrompt extends Encoded {
  /** The instruction, then each option, as the topic network's tokens between delimiters. */
  readonly texts: readonly (readonly number[])[];
  /** What the reader is asked: one claim for a yes/no question, else one for each option. Empty if it cannot be. */
  readonly claims: readonly (readonly number[])[];
}

export type StarterRequest = EncodedRequest<StarterState, StarterPrompt>;
