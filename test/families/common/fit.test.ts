import { expect, test } from 'vitest';
import { fitRequest } from '../../../dist/families/common/fit.js';

const question = (id, tokens) => ({ id, keys: ['a', 'b'], prompt: { tokens } });
const request = { model: 'm', state: { tokens: 50 }, questions: [question('short', 20), question('long', 40)] };
const fitted = (maxTokens, overflow) => fitRequest(request, { maxTokens, overflow }, 2);

test('input tokens are the longest kept state plus every branch', () => {
  expect(fitted(90, 'refuse')).toEqual({ inputTokens: 110, stateTokensRead: [50, 50] });
  expect(fitted(90, 'truncate')).toEqual({ inputTokens: 110, stateTokensRead: [50, 50] });
  expect(fitted(60, 'truncate')).toEqual({ inputTokens: 100, stateTokensRead: [40, 20] });
});

test('a refusal gives the counts, the question and the way out', () => {
  expect(() => fitted(89, 'refuse')).toThrow(
    expect.objectContaining({
      code: 'state_too_long',
      message: expect.stringMatching(/^state is 50 tokens, over the 49-token limit .*"long".*"truncate"/),
      details: { question: 'long', state_tokens: 50, max_state_tokens: 49, max_tokens: 89 },
    }),
  );
});
