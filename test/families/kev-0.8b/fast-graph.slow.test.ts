// Kev 0.8B's twin on its fast graph, against transformers' own Qwen3.5.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Kev, predict } from '../../../dist/index.js';
import {
  expectReference,
  KEV_08B_CASES,
  KEV_08B_DIR,
  kev08bCopy,
  LONG_CASES,
  otherArithmeticCopy,
  requestOf,
  SHORT_ROWS,
} from '../../support/kev-0.8b.js';
import { largestDifference, probabilitiesOf } from '../../support/vectors.js';

const PORTABLE = { engine: 'portable' };

let kev: Kev;
const notices = [];
beforeAll(async () => {
  kev = await Kev.load({ modelDir: KEV_08B_DIR, ...PORTABLE, onNotice: (notice) => notices.push(notice) });
});
afterAll(() => kev.close());

it('is chosen, and has a longer window than the packages', () => {
  expect(kev.info).toMatchObject({ served_by: { graph: 'fast' }, max_tokens: 8192, max_options: 255 });
  expect(notices).toEqual([]);
});

it('gives the reference for every request, all asked at once', async () => {
  const cut = { maxTokens: 1024, overflow: 'truncate' };
  const ask = (options) => async (name) => expectReference(await kev.decide(requestOf(name), options), name);
  await Promise.all([...Object.keys(KEV_08B_CASES).map(ask(cut)), ...Object.keys(LONG_CASES).map(ask({}))]);
});

it.each(['state-1', 'state-3', 'questions-12', 'state-1500'])(
  '%s: so do its questions apart, from the cache',
  async (name) => {
    const { state, questions } = JSON.parse(requestOf(name));
    const answers = {};
    for (const id of Object.keys(questions)) {
      answers[id] = (await kev.decide({ state, questions: { [id]: questions[id] } })).answers[id];
    }
    expectReference({ answers }, name);
  },
);

it('a state gives the reference after its own start, and after a longer one', async () => {
  const { state, questions } = JSON.parse(requestOf('state-385'));
  await using fresh = await Kev.load({ modelDir: KEV_08B_DIR, ...PORTABLE });
  for (const other of [state.split(' ').slice(0, 100).join(' '), `${state} the`]) {
    await fresh.decide({ state: other, questions });
    expectReference(await fresh.decide({ state, questions }), 'state-385');
  }
});

it('each question reads its own part of a cut state, and they are answered in order', async () => {
  const request = JSON.parse(requestOf('state-128'));
  const options = { overflow: 'truncate', maxTokens: 90 };
  const { answers } = await kev.decide(request, options);
  const faithful = await predict(KEV_08B_DIR, request, { ...options, ...PORTABLE, graph: 'faithful' });
  expect(Object.keys(answers)).toEqual(['q0', 'q1', 'q2']);
  for (const [id, answer] of Object.entries(answers)) {
    expect(largestDifference(probabilitiesOf(answer), probabilitiesOf(faithful.answers[id]))).toBeLessThan(0.002);
  }
});

it.each([
  ['the fused package', [SHORT_ROWS, 'L512_K16/config.json', 'L1024_K80']],
  ['a row package', ['fused', 'L1024_K80']],
])('%s and the embeddings are enough for any length', async (_, removed) => {
  const modelDir = kev08bCopy();
  for (const path of removed) rmSync(join(modelDir, path), { recursive: true });
  const result = await predict(modelDir, requestOf('state-1500'), PORTABLE);
  expectReference(result, 'state-1500');
  expect(result.served_by.graph).toBe('fast');
});

it('runs with int8 weights', async () => {
  const result = await predict(KEV_08B_DIR, requestOf('fused-and-rows'), { ...PORTABLE, precision: 'int8' });
  expectReference(result, 'fused-and-rows', 0.08);
  expect(result.served_by).toMatchObject({ graph: 'fast', precision: 'int8' });
});

it('is not chosen for a program with the same weights and other arithmetic', async () => {
  const modelDir = otherArithmeticCopy();
  const heard = [];
  await using other = await Kev.load({ modelDir, ...PORTABLE, onNotice: (notice) => heard.push(notice) });
  expect(other.info).toMatchObject({ served_by: { graph: 'faithful' }, max_tokens: 1024 });
  expect(heard).toEqual([expect.stringContaining("its outputs differ from the fast graph's")]);
});
