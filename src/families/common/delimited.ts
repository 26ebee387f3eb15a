import { type ErrorDetails, KevError } from '../../core/errors.js';
import type { Encoded, EncodedRequest, RenderedQuestion } from '../../core/request.js';
import type { Allowance } from '../../tokenizer/allowance.js';
import type { StateLimits } from '../../tokenizer/serve-encoder.js';
import type { Tokenizer } from '../../tokenizer/tokenizer.js';

// Kev's encoding: a row is the state and then one question, with a special token before each part.

export interface Delimiters<Token> {
  readonly state: Token;
  readonly question: Token;
  readonly option_open: Token;
  readonly option_close: Token;
  readonly decide: Token;
  readonly pad: Token;
}

/** Kev reuses tokens that Qwen reserves for other purposes. */
export const KEV_DELIMITERS: Delimiters<string> = {
  state: '<|fim_prefix|>',
  question: '<|fim_middle|>',
  option_open: '<|box_start|>',
  option_close: '<|box_end|>',
  decide: '<|fim_suffix|>',
  pad: '<|endoftext|>',
};

/** The form of a token that users' text cannot produce. */
export const SPECIAL_TOKEN = /<\|(\w+)\|>/g;
export const withoutSpecialTokens = (text: string): string => text.replace(SPECIAL_TOKEN, '<¦$1¦>');

export interface DelimitedState extends Encoded {
  /** From the state delimiter on, as far as the window could take them. */
  readonly ids: Int32Array;
  readonly padId: number;
}

/** What follows the state in a row. Its last token is the one that decides. */
export interface Branch {
  readonly ids: Int32Array;
  /** Where each option closes, counted from the branch's start. */
  readonly optionEnds: readonly number[];
}

export type DelimitedRequest = EncodedRequest<DelimitedState, Branch & Encoded>;

/** One question's input: the first `stateTokens` of the state, then its branch. */
export interface Row {
  readonly stateTokens: number;
  readonly branch: Branch;
}

export function fittedRows({ questions }: DelimitedRequest, stateTokensRead: readonly number[]): Row[] {
  return questions.map(({ prompt }, index) => ({ stateTokens: stateTokensRead[index] as number, branch: prompt }));
}

export function delimitedEncoding(tokenizer: Tokenizer, delimiters: Delimiters<number>) {
  async function append(ids: number[], delimiter: number, text: string, { most }: Allowance, signal?: AbortSignal) {
    const room = most - ids.push(delimiter);
    if (room >= 0) for (const id of await tokenizer.tokenize(withoutSpecialTokens(text), signal, room)) ids.push(id);
    return ids;
  }

  return {
    tokenizer,
    async encodeState({ text }: { text: string }, { allowance }: StateLimits, signal?: AbortSignal) {
      const ids = await append([], delimiters.state, text, allowance, signal);
      const read = Int32Array.from(ids.slice(0, allowance.window));
      return { ...allowance.spend(ids.length, 'state'), ids: read, padId: delimiters.pad } satisfies DelimitedState;
    },
    async encodeQuestion(question: RenderedQuestion, allowance: Allowance, signal?: AbortSignal) {
      const ids = await append([], delimiters.question, question.instructions, allowance, signal);
      const optionEnds: number[] = [];
      for (const option of question.options) {
        await append(ids, delimiters.option_open, option, allowance, signal);
        optionEnds.push(ids.push(delimiters.option_close) - 1);
      }
      ids.push(delimiters.decide);
      return { ...allowance.spend(ids.length, 'question'), ids: Int32Array.from(ids), optionEnds };
    },
  };
}

export function delimiterIds(tokenizer: Tokenizer, tokens: Delimiters<string>): Delimiters<number> {
  const entries = Object.entries(tokens).map(([role, token]) => {
    const ids = tokenizer.encode(token);
    if (ids.length === 1) return [role, ids[0]];
    // Padding is masked, so any token will do.
    if (role === 'pad') return [role, 0];
    throw delimiterMissing(tokenizer, `${token} token`, role, { token });
  });
  return Object.fromEntries(entries);
}

/** Delimiters that a model gives as ids must be tokens that text cannot produce. */
export function checkDelimiterIds(tokenizer: Tokenizer, ids: Delimiters<number>): void {
  for (const [role, id] of Object.entries(ids)) {
    const token = tokenizer.added.find((each) => each.id === id)?.content;
    if (role === 'pad' || token?.replace(SPECIAL_TOKEN, '') === '') continue;
    throw delimiterMissing(tokenizer, `special token ${id}`, role, { id });
  }
}

export function delimiterMissing({ path }: Tokenizer, token: string, role: string, details: ErrorDetails): KevError {
  const message = `${path} has no ${token}, the model's ${role} delimiter; use the tokenizer that came with the package`;
  return new KevError('delimiter_missing', message, { details });
}
