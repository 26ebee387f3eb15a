import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseJson } from '../../../dist/core/json/parse.js';
import { writeJson } from '../../../dist/core/json/write.js';
import { Kev } from '../../../dist/index.js';
import { FIXTURES, ROOT, readJsonLines, tinyModelDir, twinModelDir } from '../../support/fixtures.js';
import { largestDifference, probabilitiesOf, TINY_CASES } from '../../support/vectors.js';

// Every expected value here is PyTorch's.

function onlyQuestion(requestText, id) {
  const request = parseJson(requestText);
  return writeJson(request.set('questions', new Map([[id, request.get('questions').get(id)]])));
}

/** The largest error over the questions that have a `reference` value, each asked alone. */
async function errorAlone(kev, cases, reference, options = {}) {
  const errors = [];
  for (const { request_text, date_facts, questions } of cases) {
    for (const question of questions.filter(reference)) {
      const result = await kev.decide(onlyQuestion(request_text, question.id), { dateFacts: date_facts, ...options });
      errors.push(largestDifference(result.probabilities, reference(question)));
    }
  }
  expect(errors.length).toBeGreaterThan(9);
  return Math.max(...errors);
}

async function using(options, use) {
  const kev = await Kev.load({ engine: 'portable', ...options });
  try {
    return await use(kev);
  } finally {
    await kev.close();
  }
}

describe('the tiny model on the fast graph', () => {
  let kev: Kev;
  beforeAll(async () => {
    kev = await Kev.load({ modelDir: tinyModelDir(), engine: 'portable' });
  });
  afterAll(() => kev.close());

  async function expectWhole(vector) {
    const { answers, usage } = await kev.decide(vector.request_text, { dateFacts: vector.date_facts });
    expect(usage.input_tokens, vector.name).toBe(vector.input_tokens);
    for (const { id, keys, torch } of vector.questions) {
      expect(largestDifference(probabilitiesOf(answers[id], keys), torch.whole), vector.name).toBeLessThan(0.002);
    }
  }

  test('takes 8,192 tokens and 255 options', () => {
    expect(kev.info).toMatchObject({ max_tokens: 8192, max_options: 255, served_by: { graph: 'fast' } });
  });

  test('matches every whole value, asked together and then again from the cache', async () => {
    for (const vector of TINY_CASES) {
      await expectWhole(vector);
      await expectWhole(vector);
    }
  });

  test('matches every whole value, asked separately', async () => {
    expect(await errorAlone(kev, TINY_CASES, ({ torch }) => torch.whole)).toBeLessThan(0.002);
  });

  test('matches every whole value, with all requests waiting at once', async () => {
    await Promise.all(TINY_CASES.map(expectWhole));
  });

  test('matches every row value when rows are capped at 128 tokens', async () => {
    const cap = { maxTokens: 128, overflow: 'truncate' };
    expect(await errorAlone(kev, TINY_CASES, ({ torch }) => torch.row, cap)).toBeLessThan(0.002);
    const vector = TINY_CASES.find(({ name }) => name === 'multi-rows-truncate-differently');
    const { answers } = await kev.decide(vector.request_text, cap);
    for (const { id, keys, torch } of vector.questions) {
      expect(largestDifference(probabilitiesOf(answers[id], keys), torch.row)).toBeLessThan(0.002);
    }
  });

  test('answers a row of exactly 8,192 tokens, and refuses one more', async () => {
    const request = (words) => ({ state: ' word'.repeat(words), questions: { q: { type: 'noul' } } });
    const room = 8192 - (await kev.countTokens(request(0))).longest_row;
    expect((await kev.decide(request(room))).usage.input_tokens).toBe(8192);
    await expect(kev.decide(request(room + 1), { overflow: 'refuse' })).rejects.toMatchObject({
      code: 'state_too_long',
    });
  });
});

test('the tiny model, translated faithfully, matches every row value', async () => {
  const options = { modelDir: tinyModelDir(), graph: 'faithful', overflow: 'truncate' };
  expect(await using(options, (kev) => errorAlone(kev, TINY_CASES, ({ torch }) => torch.row))).toBeLessThan(0.002);
});

describe.each([
  ['qwen2-e8', 128, 32],
  ['qwen2-kv128', 128, 32],
  ['qwen2-l64', 64, 8],
  ['qwen3-fp16', 128, 32],
  ['qwen3-w8', 128, 32],
])('the twin %s', (name, tokens, options) => {
  const cases = readJsonLines(join(FIXTURES, 'twins', name, 'expected.jsonl'));

  test('matches on the fast graph', () =>
    using({ modelDir: twinModelDir(name) }, async (kev) => {
      expect(kev.info.served_by.graph).toBe('fast');
      expect(await errorAlone(kev, cases, ({ whole }) => whole)).toBeLessThan(0.002);
    }));

  test("matches faithfully, in its package's window", () =>
    using({ modelDir: twinModelDir(name), graph: 'faithful', overflow: 'truncate' }, async (kev) => {
      expect(kev.info).toMatchObject({ max_tokens: tokens, max_options: options });
      expect(await errorAlone(kev, cases, ({ row }) => row)).toBeLessThan(0.002);
    }));

  test('stays near at int8 precision', () =>
    using({ modelDir: twinModelDir(name), precision: 'int8' }, async (kev) => {
      const error = await errorAlone(kev, cases, ({ whole }) => whole);
      expect(kev.info.served_by.precision).toBe('int8');
      // No error at all would mean that the flag did nothing.
      expect(error).toBeGreaterThan(0.002);
      expect(error).toBeLessThan(0.06);
    }));
});

test('the w8 twin of Kev 0.6B stays near the weights that it was quantised from', () =>
  using({ modelDir: twinModelDir('qwen3-w8'), maxTokens: 128, overflow: 'truncate' }, async (kev) => {
    const cases = readJsonLines(join(FIXTURES, 'twins/qwen3-w8/expected.jsonl'));
    expect(await errorAlone(kev, cases, ({ row_unquantized }) => row_unquantized)).toBeLessThan(0.02);
  }));

test.each([
  ['auto', 'unpadded'],
  ['faithful', 'faithful'],
])('starter-1 matches with graph %s', (graph, served) =>
  using({ model: 'starter-1', graph, overflow: 'truncate' }, async (kev) => {
    const cases = readJsonLines(join(ROOT, 'models/starter-1/reference.jsonl'));
    expect(kev.info).toMatchObject({
      max_tokens: 256,
      max_options: 32,
      served_by: { model: 'starter-1', graph: served },
    });
    expect(await errorAlone(kev, cases, ({ probabilities }) => probabilities)).toBeLessThan(0.002);
  }),
);
