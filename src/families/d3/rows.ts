import { KevError } from '../../core/errors.js';
import { invalidRequest } from '../../core/request-schema.js';
import { quote } from '../../core/wording.js';
import { fitRequest } from '../common/fit.js';
import type { FitOptions, Plan } from '../family.js';
import type { ChatPrompt, ChatRequest, ChatState } from './encoding.js';
import { MOST_LEVELS } from './prompt.js';

/** One question's input. The state sees the question, so rows share no work. */
export interface Row {
  readonly state: ChatState;
  /** With its ending, if it is cut. */
  readonly stateTokens: number;
  readonly prompt: ChatPrompt;
  readonly options: number;
}

/** A cut goes back to the end of a word only if that loses no more tokens than this. */
const LONGEST_WORD = 32;

export function fitRows(
  request: ChatRequest,
  fit: FitOptions,
  maxOptions: number,
): Pick<Plan, 'stateTokensRead' | 'inputTokens'> & { rows: Row[] } {
  const { state, questions } = request;
  for (const question of questions) checkQuestion(question);
  const stateTokensRead = fitRequest(request, fit, maxOptions).stateTokensRead.map((room) => keptOf(state, room));
  const most = stateTokensRead.reduce((a, b) => Math.max(a, b), 0);
  return {
    stateTokensRead,
    inputTokens: questions.reduce((sum, { prompt }) => sum + prompt.tokens, most),
    rows: questions.map(({ prompt, keys }, at) => ({
      state,
      stateTokens: stateTokensRead[at] as number,
      prompt,
      options: keys.length,
    })),
  };
}

export const lengthOf = ({ stateTokens, prompt }: Row): number => stateTokens + prompt.tokens;

/** The row's tokens, padded to `length`. */
export function idsOf({ state, stateTokens, prompt }: Row, length: number, padId: number): Int32Array {
  const { opening, ending } = state;
  const stateEnd = opening.length + stateTokens;
  const ids = new Int32Array(length).fill(padId);
  ids.set(opening);
  ids.set(state.ids.subarray(0, stateTokens), opening.length);
  if (stateTokens < state.tokens) ids.set(ending, Math.max(opening.length, stateEnd - ending.length));
  ids.set(prompt.ids, stateEnd);
  return ids;
}

function keptOf({ tokens, ending, wordEnds }: ChatState, room: number): number {
  if (room === tokens) return room;
  const wordEnd = wordEnds.findLast((end) => end + ending.length <= room);
  return wordEnd !== undefined && room - wordEnd <= LONGEST_WORD ? wordEnd + ending.length : room;
}

function checkQuestion({ id, type, keys, prompt }: ChatRequest['questions'][number]): void {
  if (type === 'score' && keys.length > MOST_LEVELS) {
    throw new KevError(
      'too_many_options',
      `question ${quote(id)} has ${keys.length} levels, but d3 takes 2 to ${MOST_LEVELS}; merge some, or ask it as a choice`,
      { details: { question: id, options: keys.length, max_options: MOST_LEVELS } },
    );
  }
  if (prompt.issue) throw invalidRequest([prompt.issue]);
}
