import type { Encoded, EncodedRequest } from '../../core/request.js';
import type { Window } from '../family.js';

// What the starter's encoder gives its runner.

/** A row is the state, an instruction and one option: a thousand tokens of state beside any usual question. */
export const WINDOW: Window = { tokens: 1280, options: 255 };
/** The tokens that either network takes in a pass. */
export const PASS_TOKENS = 256;
/** How much of a text fits a pass, between its two delimiters. */
export const PIECE_TOKENS = PASS_TOKENS - 2;

export interface Sentence {
  /** How many of the topic network's tokens come before it, and are in it. */
  readonly start: number;
  readonly tokens: number;
  /** The reader's tokens. */
  readonly ids: readonly number[];
  /** Only for boilerplate: the words that make a question see it. */
  readonly cues?: readonly string[] | undefined;
}

export interface StarterState extends Encoded {
  /** The topic network's tokens, between delimiters, as far as the window could take them. */
  readonly ids: readonly number[];
  readonly sentences: readonly Sentence[];
}

export interface StarterPrompt extends Encoded {
  /** The question without its guidance, then each option, as the topic network's tokens between delimiters. */
  readonly texts: readonly (readonly number[])[];
  /** The whole instruction likewise, if it has guidance. */
  readonly guided?: readonly number[] | undefined;
  /** The question's telling words, for boilerplate's cues. */
  readonly words: readonly string[];
  /** What the reader is asked: one claim for a yes/no question, else one for each option. Empty if it cannot be. */
  readonly claims: readonly (readonly number[])[];
}

export type StarterRequest = EncodedRequest<StarterState, StarterPrompt>;
