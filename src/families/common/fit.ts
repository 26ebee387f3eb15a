import { type ErrorDetails, KevError } from '../../core/errors.js';
import type { Encoded, EncodedQuestion, EncodedRequest } from '../../core/request.js';
import { formatCount, quote } from '../../core/wording.js';
import type { FitOptions, Plan } from '../family.js';

/** Fits the state and each question into a row. The input is the longest kept state plus every question. */
export function fitRequest(
  { state, questions }: EncodedRequest,
  { maxTokens, overflow }: FitOptions,
  maxOptions: number,
  checkLength?: (question: EncodedQuestion) => void,
): Pick<Plan, 'stateTokensRead' | 'inputTokens'> {
  const kept = questions.map((question) => {
    const room = roomBeside(question, maxTokens);
    checkLength?.(question);
    checkOptions(question, maxOptions);
    return Math.min(state.tokens, room);
  });
  const most = kept.reduce((a, b) => Math.max(a, b), 0);
  const least = kept.reduce((a, b) => Math.min(a, b), state.tokens);
  if (least < state.tokens && overflow === 'refuse') {
    throw stateTooLong(state, least, questions[kept.indexOf(least)] as EncodedQuestion, maxTokens);
  }
  return { stateTokensRead: kept, inputTokens: questions.reduce((sum, { prompt }) => sum + prompt.tokens, most) };
}

function roomBeside({ id, prompt }: EncodedQuestion, maxTokens: number): number {
  const tokens = prompt.rowTokens ?? prompt.tokens;
  if (tokens >= maxTokens) {
    throw new KevError(
      'branch_too_long',
      `question ${quote(id)} is ${sizeOf(tokens, prompt)}, over the ${formatCount(maxTokens - 1)} that the ` +
        'model can read beside a text; shorten its instructions or options',
      { details: { question: id, branch_tokens: tokens, max_tokens: maxTokens, ...boundOf('branch_tokens', prompt) } },
    );
  }
  return maxTokens - tokens;
}

function sizeOf(tokens: number, { isOver }: Encoded): string {
  return `${isOver ? 'over ' : ''}${formatCount(tokens)} tokens`;
}

const boundOf = (name: string, { isOver }: Encoded): ErrorDetails => (isOver ? { lower_bounds: [name] } : {});

function checkOptions({ id, keys }: EncodedQuestion, maxOptions: number): void {
  if (keys.length > maxOptions) {
    throw new KevError(
      'too_many_options',
      `question ${quote(id)} has ${keys.length} options, but this model takes ${maxOptions}; split the question`,
      { details: { question: id, options: keys.length, max_options: maxOptions } },
    );
  }
}

function stateTooLong(state: Encoded, room: number, { id, prompt }: EncodedQuestion, maxTokens: number): KevError {
  return new KevError(
    'state_too_long',
    `state is ${sizeOf(state.tokens, state)}, over the ${formatCount(room)}-token limit (the <state> token included) that ` +
      `question ${quote(id)} (${formatCount(prompt.rowTokens ?? prompt.tokens)} tokens) leaves of the ${formatCount(maxTokens)} that the model reads at once; ` +
      'shorten the text, or set overflow to "scan" to read all of it or "truncate" to read only its start',
    {
      details: {
        question: id,
        state_tokens: state.tokens,
        max_state_tokens: room,
        max_tokens: maxTokens,
        ...boundOf('state_tokens', state),
      },
    },
  );
}
