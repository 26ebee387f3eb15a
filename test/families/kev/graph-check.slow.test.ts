import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Kev } from '../../../dist/index.js';
import { editWeights, replaceInModel, setConstant } from '../../support/edit-package.js';
import { scratchDir, twinModelDir } from '../../support/fixtures.js';
import { largestDifference } from '../../support/vectors.js';

const REQUEST = {
  state: 'The parcel came late.',
  questions: { q: { type: 'choice', criteria: { a: null, b: null, c: null } } },
};

async function run(modelDir, options = {}) {
  const [notices, phases] = [[], []];
  const listeners = { onNotice: (message) => notices.push(message), onProgress: ({ phase }) => phases.push(phase) };
  const kev = await Kev.load({ modelDir, engine: 'portable', ...listeners, ...options });
  const { probabilities, served_by } = await kev.decide(REQUEST);
  await kev.close();
  return {
    probabilities,
    graph: served_by.graph,
    maxTokens: kev.info.max_tokens,
    notices,
    checked: phases.includes('checking'),
  };
}

let original: Awaited<ReturnType<typeof run>>;
beforeAll(async () => {
  original = await run(twinModelDir('qwen2-kv128'));
});

test('a package is checked once, wherever it lies, and again when its content changes', async () => {
  const cacheDir = scratchDir();
  const modelDir = twinModelDir('qwen2-kv128');
  expect(await run(modelDir, { cacheDir })).toMatchObject({ graph: 'fast', checked: true, notices: [] });
  expect(await run(twinModelDir('qwen2-kv128'), { cacheDir })).toMatchObject({ graph: 'fast', checked: false });
  replaceInModel(modelDir, '\n\x04silu', '\n\x04relu');
  expect(await run(modelDir, { cacheDir })).toMatchObject({ graph: 'faithful', checked: true });
  expect(await run(modelDir, { cacheDir })).toMatchObject({
    graph: 'faithful',
    checked: false,
    notices: [expect.any(String)],
  });
});

test('names play no part in recognition', async () => {
  const modelDir = twinModelDir('qwen2-kv128');
  replaceInModel(modelDir, 'linear_', 'zebras_');
  replaceInModel(modelDir, '_cast_fp16', '_renamed16');
  expect(await run(modelDir)).toMatchObject({ graph: 'fast', probabilities: original.probabilities });
});

const zeroOneRow = (width) => (bits) => bits.fill(0, 9 * width, 10 * width);

test.each([
  ['another activation', (dir) => replaceInModel(dir, '\n\x04silu', '\n\x04tanh'), /not recognised as a Kev decoder/],
  ['a mask that looks ahead', (dir) => editWeights(dir, 128 * 128, zeroOneRow(128)), /not causal/],
  ['a changed position table', (dir) => editWeights(dir, 128 * 64, zeroOneRow(64)), /not plain RoPE/],
  // Recognition steps over layout arguments, so only the probes can catch this one.
  ['an interleaved concat', (dir) => setConstant(dir, 'interleave_0', 'bools', [1]), /differ from the fast graph's by/],
])('a graph with %s runs faithfully, and says so', async (_, alter, reason) => {
  const modelDir = twinModelDir('qwen2-kv128');
  alter(modelDir);
  const altered = await run(modelDir);
  expect(altered).toMatchObject({ graph: 'faithful', maxTokens: 128, notices: [expect.stringMatching(reason)] });
  expect(altered.probabilities).toEqual((await run(modelDir, { graph: 'faithful' })).probabilities);
  expect(largestDifference(altered.probabilities, original.probabilities)).toBeGreaterThan(0.001);
});

test('without a usable cache folder the package is still checked, and the notice says why', async () => {
  const cacheDir = join(scratchDir(), 'a-file');
  writeFileSync(cacheDir, '');
  expect(await run(twinModelDir('qwen2-e8'), { cacheDir })).toMatchObject({
    graph: 'fast',
    checked: true,
    notices: [expect.stringMatching(/checked at every start.*KEV_CACHE_DIR/)],
  });
});
