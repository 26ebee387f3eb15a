// Kev 0.8B's twin in the passes that it was exported with, against transformers' own Qwen3.5.
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Kev, predict } from '../../../dist/index.js';
import { runCli } from '../../support/cli.js';
import { expectReference, fused, KEV_08B_CASES, KEV_08B_DIR, requestOf } from '../../support/kev-0.8b.js';
import { largestDifference, probabilitiesOf } from '../../support/vectors.js';

const [SHORT, LONG] = ['L512_K16', 'L1024_K80'];
const OPTIONS = { modelDir: KEV_08B_DIR, engine: 'portable', graph: 'faithful' };
const STATE_BUCKETS = {
  1: 32,
  2: 32,
  3: 32,
  4: 32,
  32: 32,
  33: 64,
  64: 64,
  65: 128,
  128: 128,
  129: 192,
  192: 192,
  193: 256,
  256: 256,
  257: 384,
  384: 384,
};
const PASSES = {
  ...Object.fromEntries(Object.entries(STATE_BUCKETS).map(([tokens, size]) => [`state-${tokens}`, [fused(size)]])),
  'state-385': [SHORT, SHORT, SHORT],
  'questions-12': [fused(64)],
  'questions-16': [fused(64)],
  'questions-17': [fused(64), fused(64)],
  'options-16': [fused(32)],
  'options-17': [LONG],
  'options-80': [LONG],
  'ends-at-slot-128': [fused(32)],
  'would-cross-slot-128': [fused(32)],
  'would-pass-slot-192': [fused(32), fused(32)],
  'question-128': [fused(32)],
  'question-129': [SHORT],
  'row-512': [SHORT],
  'row-513': [LONG],
  'row-1024': [LONG],
  'fused-and-rows': [fused(64), LONG, SHORT],
};

let kev: Kev;
const notices = [];
beforeAll(async () => {
  kev = await Kev.load({ ...OPTIONS, onNotice: (notice) => notices.push(notice) });
});
afterAll(() => kev.close());

describe('the smallest pass that fits gives the reference', () => {
  it.each(Object.entries(PASSES))('%s', async (name, passes) => {
    const result = await kev.decide(requestOf(name));
    expectReference(result, name);
    expect(result.served_by.passes).toEqual(passes);
  });

  it('for requests of every question type, asked at once', async () => {
    const names = Object.keys(KEV_08B_CASES).filter((name) => !(name in PASSES) && name !== 'too-long');
    expect(names.length).toBeGreaterThan(2);
    await Promise.all(names.map(async (name) => expectReference(await kev.decide(requestOf(name)), name)));
  });
});

it.each([SHORT, LONG])('%s alone gives the reference at the fused boundaries', async (bucket) => {
  await using rows = await Kev.load({ ...OPTIONS, package: bucket });
  for (const name of ['state-1', 'state-32', 'state-33', 'state-384', 'options-16', 'would-cross-slot-128']) {
    const result = await rows.decide(requestOf(name));
    expectReference(result, name);
    expect(result.served_by.passes).toEqual(KEV_08B_CASES[name].questions.map(() => bucket));
  }
});

it('describes itself as any model does, and has nothing to warn of', () => {
  expect(kev.info).toEqual({
    served_by: { model: 'kev-0.8b-tiny', engine: 'portable', units: 'cpu', graph: 'faithful', precision: 'fp32' },
    max_tokens: 1024,
    max_options: 80,
    temperature: expect.closeTo(2.351, 3),
  });
  expect(notices).toEqual([]);
});

it("changing one question never changes another's answer", async () => {
  const request = JSON.parse(requestOf('questions-12'));
  const before = (await kev.decide(request)).answers;
  const change = fc.record({ at: fc.nat(11), words: fc.nat(60), options: fc.integer({ min: 1, max: 18 }) });
  const property = fc.asyncProperty(change, async ({ at, words, options }) => {
    const criteria = Array.from({ length: options }, () => 'a');
    const other = { type: 'score', instructions: ' the'.repeat(words), criteria };
    const { answers } = await kev.decide({ ...request, questions: { ...request.questions, [`q${at}`]: other } });
    for (const id of Object.keys(before).filter((each) => each !== `q${at}`)) {
      // One step of the answers' rounding.
      expect(largestDifference(probabilitiesOf(answers[id]), probabilitiesOf(before[id]))).toBeLessThan(0.00011);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 12 });
});

describe('a long state', () => {
  it('is refused, or cut for each question', async () => {
    await expect(kev.decide(requestOf('too-long'), { overflow: 'refuse' })).rejects.toMatchObject({
      code: 'state_too_long',
    });
    const result = await kev.decide(requestOf('too-long'), { overflow: 'truncate' });
    expectReference(result, 'too-long');
    expect(result).toMatchObject({ truncated: true, usage: { state_tokens: 1100, state_tokens_used: 974 } });
  });

  it('is shared only by questions that keep the same part of it', async () => {
    const request = JSON.parse(requestOf('state-128'));
    const options = { overflow: 'truncate', maxTokens: 90 };
    const together = await kev.decide(request, options);
    expect(together.served_by.passes).toEqual([fused(128), fused(128), fused(64)]);
    for (const [id, question] of Object.entries(request.questions)) {
      const alone = await kev.decide({ ...request, questions: { [id]: question } }, options);
      expect(together.answers[id]).toEqual(alone.answers[id]);
    }
  });
});

it("undoes the graph's temperature for another", async () => {
  const sharpened = KEV_08B_CASES['options-16'].questions[0].row.map((probability) => probability ** 2.3511);
  const total = sharpened.reduce((a, b) => a + b);
  const { probabilities } = await kev.decide(requestOf('options-16'), { temperature: 1 });
  expect(
    largestDifference(
      probabilities,
      sharpened.map((value) => value / total),
    ),
  ).toBeLessThan(0.005);
});

it('refuses 81 options', async () => {
  const questions = { q: { type: 'score', criteria: Array.from({ length: 81 }, () => 'a') } };
  await expect(kev.decide({ state: '', questions })).rejects.toMatchObject({ code: 'too_many_options' });
});

it('runs with int8 weights', async () => {
  const result = await predict(KEV_08B_DIR, requestOf('fused-and-rows'), {
    engine: 'portable',
    graph: 'faithful',
    precision: 'int8',
  });
  expectReference(result, 'fused-and-rows', 0.08);
  expect(result.served_by.precision).toBe('int8');
});

it('answers the command', async () => {
  const flags = ['--model-dir', KEV_08B_DIR, '--engine', 'portable', '--graph', 'faithful', '--request-json', '-'];
  const { stdout, stderr } = await runCli(flags, { input: requestOf('fused-and-rows') });
  expect(stderr).toBe('');
  expectReference(JSON.parse(stdout), 'fused-and-rows');
  expect(JSON.parse(stdout).served_by.passes).toEqual(PASSES['fused-and-rows']);
});
