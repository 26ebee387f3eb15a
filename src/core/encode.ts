import type { RenderedQuestion, RenderedRequest } from './request.js';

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

export type Tokenize = (text: string) => Promise<readonly number[]>;

/** What follows the state in a row. Its last token is the one that decides. */
export interface Branch {
  readonly ids: Int32Array;
  /** Where each option closes, counted from the branch's start. */
  readonly optionEnds: readonly number[];
}

export interface EncodedQuestion extends RenderedQuestion {
  readonly branch: Branch;
}

export interface EncodedRequest {
  readonly model: string;
  /** Starts with the state delimiter. */
  readonly state: Int32Array;
  readonly questions: readonly EncodedQuestion[];
}

export async function encodeRequest(
  request: RenderedRequest,
  tokenize: Tokenize,
  delimiters: Delimiters<number>,
): Promise<EncodedRequest> {
  const append = async (ids: number[], delimiter: number, text: string): Promise<number[]> => {
    ids.push(delimiter);
    for (const id of await tokenize(text.replace(SPECIAL_TOKEN, '<¦$1¦>'))) ids.push(id);
    return ids;
  };

  const state = Int32Array.from(await append([], delimiters.state, request.state));
  const questions: EncodedQuestion[] = [];
  for (const question of request.questions) {
    const ids = await append([], delimiters.question, question.instructions);
    const optionEnds: number[] = [];
    for (const option of question.options) {
      await append(ids, delimiters.option_open, option);
      optionEnds.push(ids.push(delimiters.option_close) - 1);
    }
    ids.push(delimiters.decide);
    questions.push({ ...question, branch: { ids: Int32Array.from(ids), optionEnds } });
  }
  return { model: request.model, state, questions };
}
