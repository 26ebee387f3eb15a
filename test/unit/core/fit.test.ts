import { expect, test } from 'vitest';
import { fitRequest } from '../../../src/core/fit.js';
import { atTemperature } from '../../../src/core/probabilities.js';

const question = (id, length) => ({ id, branch: { ids: new Int32Array(length), optionEnds: [1, 2] } });
const request = { model: 'm', state: new Int32Array(50), questions: [question('short', 20), question('long', 40)] };
const within = (tokens) => ({ tokens, options: 2 });

test('input tokens are the longest kept state plus every branch', () => {
  expect(fitRequest(request, within(90), 'refuse')).toMatchObject({ inputTokens: 110 });
  expect(fitRequest(request, within(90), 'truncate')).not.toHaveProperty('cut');
  expect(fitRequest(request, within(60), 'truncate')).toMatchObject({
    inputTokens: 100,
    rows: [{ stateTokens: 40 }, { stateTokens: 20 }],
    cut: { stateTokens: 50, stateTokensUsed: 20 },
  });
});

test('a refusal gives the counts, the question and the way out', () => {
  expect(() => fitRequest(request, within(89), 'refuse')).toThrow(
    expect.objectContaining({
      code: 'state_too_long',
      message: expect.stringMatching(/^state is 50 tokens, over the 49-token limit .*"long".*"truncate"/),
      details: { question: 'long', state_tokens: 50, max_state_tokens: 49, max_tokens: 89 },
    }),
  );
});

test('temperature is absolute, whatever the graph divided by', () => {
  // Raw odds of 16 to 1, already divided by 2 in the graph.
  const scores = { logits: [Math.log(4), 0], probabilities: [0.8, 0.2] };
  expect(atTemperature(scores, 2, 2)).toEqual([0.8, 0.2]);
  expect(atTemperature(scores, 1, 2)[0]).toBeCloseTo(16 / 17, 12);
  expect(atTemperature(scores, 4, 2)[0]).toBeCloseTo(2 / 3, 12);
  expect(atTemperature(scores, 1e-320, 2)).toEqual([1, 0]);
});
