// How much of a state Kev 0.8B's fast graph computes again. The session only counts the tokens that it is given.
import { expect, it } from 'vitest';
import { FastDecoder } from '../../../dist/families/kev-0.8b/fast-graph/fast-decoder.js';
import { PrefixCache } from '../../../dist/families/kev-0.8b/fast-graph/prefix.js';
import { planSteps } from '../../../dist/families/kev-0.8b/fast-runner.js';

const PASS_TOKENS = 256;
const QUESTION_TOKENS = 20;
/** Keys and values then take the real model's 24 KiB a token. */
const KEY_WIDTH = 3072;

function countingDecoder() {
  const linear = (width) => ({ weight: { shape: [width] } });
  const rows = { data: new Float32Array(PASS_TOKENS * KEY_WIDTH) };
  let tokens = 0;
  const run = async ({ hidden }) => {
    tokens += hidden.shape[0];
    return { queries: rows, keys: rows, new_0: rows, new_1: rows };
  };
  const decoder = new FastDecoder({
    spec: { layers: [{ attention: { kind: 'full', key: linear(KEY_WIDTH) } }], pointerKey: linear(1), pointerScale: 1 },
    settings: { hiddenSize: 1, rotarySize: 2, lags: 3 },
    session: { run },
    passTokens: PASS_TOKENS,
    gather: () => undefined,
    turnAt: () => ({ cos: Float32Array.of(1), sin: Float32Array.of(0) }),
  });
  return async (steps) => {
    tokens = 0;
    for (const step of steps) await decoder.run(step);
    return tokens;
  };
}

function stepsOf(id, stateTokens) {
  const branch = { ids: new Int32Array(QUESTION_TOKENS), optionEnds: [0] };
  return planSteps(new Int32Array(stateTokens).fill(id), [{ stateTokens, branch, index: 0 }], PASS_TOKENS);
}

it('a long state is read once, and only what a later request adds to it', async () => {
  const tokensFor = countingDecoder();
  expect(await tokensFor(stepsOf(1, 1000))).toBe(1000 + QUESTION_TOKENS);
  expect(await tokensFor(stepsOf(1, 1000))).toBe(QUESTION_TOKENS);
  expect(await tokensFor(stepsOf(1, 1050))).toBe(50 + QUESTION_TOKENS);
});

it('long states that are over the limit keep their places while short ones come and go', async () => {
  const tokensFor = countingDecoder();
  const [first, second] = [stepsOf(1, 4200), stepsOf(2, 4200)];
  const steps = first.flatMap((step, at) => [step, ...stepsOf(100 + at, 10), second[at], ...stepsOf(200 + at, 10)]);
  const short = 2 * first.length;
  expect(await tokensFor(steps)).toBe(2 * 4200 + short * 10 + (2 + short) * QUESTION_TOKENS);
});

it('the cache is bounded by bytes and by count, and holds the last two and a few unfinished', () => {
  const keptOf = (limits, sizes, isWhole = true) => {
    const cache = new PrefixCache(limits);
    for (const [id, bytes] of sizes.entries())
      cache.keep({ tokens: 1, bytes, isWhole, starts: (ids) => ids[0] === id });
    return [...sizes.keys()].filter((id) => cache.longest([id]));
  };
  expect(keptOf({ bytes: 30, prefixes: 9 }, [10, 10, 10, 10])).toEqual([1, 2, 3]);
  expect(keptOf({ bytes: 99, prefixes: 3 }, [1, 1, 1, 1, 1])).toEqual([2, 3, 4]);
  expect(keptOf({ bytes: 30, prefixes: 9 }, [10, 50, 50])).toEqual([1, 2]);
  expect(keptOf({ bytes: 30, prefixes: 9 }, [50, 50, 50, 50, 50, 50], false)).toEqual([1, 2, 3, 4, 5]);
});
