import type { Branch, EncodedQuestion, EncodedRequest } from './encode.js';
import { KevError } from './errors.js';
import { grouped, quote } from './wording.js';

export const OVERFLOW_MODES = ['truncate', 'refuse'] as const;
export type Overflow = (typeof OVERFLOW_MODES)[number];

/** The most that one row can hold. */
export interface Window {
  readonly tokens: number;
  readonly options: number;
  /** Where a question has a limit of its own. */
  readonly questionTokens?: number;
}

/** One question's input: the first `stateTokens` of the state, then its branch. */
export interface Row {
  readonly stateTokens: number;
  readonly branch: Branch;
}

export interface FittedRequest {
  /** As much of the state as any row reads. */
  readonly state: Int32Array;
  readonly rows: readonly Row[];
  /** The longest kept state plus every branch. */
  readonly inputTokens: number;
  /** Present when any row lost state. Both count the state delimiter; `used` is the least that a row kept. */
  readonly cut?: { readonly stateTokens: number; readonly stateTokensUsed: number };
}

export function fitRequest(request: EncodedRequest, window: Window, overflow: Overflow): FittedRequest {
  const stateTokens = request.state.length;
  const rows = request.questions.map((question) => fitRow(question, stateTokens, window));
  const kept = rows.map((row) => row.stateTokens);
  const most = kept.reduce((a, b) => Math.max(a, b));
  const least = kept.reduce((a, b) => Math.min(a, b));
  if (least < stateTokens && overflow === 'refuse') {
    throw stateTooLong(stateTokens, least, request.questions[kept.indexOf(least)] as EncodedQuestion, window);
  }
  return {
    state: request.state.slice(0, most),
    rows,
    inputTokens: rows.reduce((sum, row) => sum + row.branch.ids.length, most),
    ...(least < stateTokens && { cut: { stateTokens, stateTokensUsed: least } }),
  };
}

/** Whether the model takes the request uncut. */
export function fitsWhole(request: EncodedRequest, window: Window): boolean {
  try {
    return fitRequest(request, window, 'truncate').cut === undefined;
  } catch (error) {
    if (error instanceof KevError) return false;
    throw error;
  }
}

function fitRow({ id, branch }: EncodedQuestion, stateTokens: number, window: Window): Row {
  const room = window.tokens - branch.ids.length;
  if (room < 1) {
    throw new KevError(
      'branch_too_long',
      `question ${quote(id)} is ${grouped(branch.ids.length)} tokens, over the ${grouped(window.tokens - 1)} that fit a ` +
        `${grouped(window.tokens)}-token row; shorten its instructions or options`,
      { details: { question: id, branch_tokens: branch.ids.length, max_tokens: window.tokens } },
    );
  }
  if (branch.ids.length > (window.questionTokens ?? window.tokens)) {
    throw new KevError(
      'branch_too_long',
      `question ${quote(id)} is ${grouped(branch.ids.length)} tokens, over the ${window.questionTokens} that the fused ` +
        "package takes; shorten its instructions or options, or use the model's row packages too",
      { details: { question: id, branch_tokens: branch.ids.length, max_tokens: window.questionTokens } },
    );
  }
  const options = branch.optionEnds.length;
  if (options > window.options) {
    throw new KevError(
      'too_many_options',
      `question ${quote(id)} has ${options} options, but this model takes ${window.options}; split the question`,
      { details: { question: id, options, max_options: window.options } },
    );
  }
  return { stateTokens: Math.min(stateTokens, room), branch };
}

function stateTooLong(stateTokens: number, room: number, { id, branch }: EncodedQuestion, window: Window): KevError {
  return new KevError(
    'state_too_long',
    `state is ${grouped(stateTokens)} tokens, over the ${grouped(room)}-token limit (the <state> token included) that ` +
      `question ${quote(id)} (${grouped(branch.ids.length)} tokens) leaves of a ${grouped(window.tokens)}-token row; ` +
      'shorten the state, or set overflow to "truncate" to read only its start',
    { details: { question: id, state_tokens: stateTokens, max_state_tokens: room, max_tokens: window.tokens } },
  );
}
