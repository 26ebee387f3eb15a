import { describe, expect, test } from 'vitest';
import { FEWEST_ROWS } from '../../dist/core/labels.js';
import { argmax, softmax, sum } from '../../dist/core/probabilities.js';
import { MOST_RIDGE_ROWS } from '../../dist/teaching/candidates.js';
import { classifierFromJson, classifierToJson } from '../../dist/teaching/stored-classifier.js';
import { accuracyOf, answer, isRight, learn, rowMaker, shareOf, WIDTH } from './support.js';

const ALL = [0, 1, 2];

test('learns from embeddings, says how well, and gives the same bytes in any order of the rows', async () => {
  const { rows } = rowMaker();
  const examples = rows(ALL, 16);
  const { classifier, isTaught, before, after } = await learn(examples);
  expect([isTaught, classifier.threshold]).toEqual([true, undefined]);
  expect(before).toBe(shareOf(examples, ({ logits, label }) => argmax(logits) === label));
  expect(Math.min(after, accuracyOf(classifier, rows(ALL, 30)))).toBeGreaterThan(0.95);
  expect(classifierToJson((await learn(examples.toReversed())).classifier)).toEqual(classifierToJson(classifier));
});

test.each([200, MOST_RIDGE_ROWS + 100])(
  'the accuracy that it reports from %d rows is that of fresh ones',
  async (count) => {
    const { rows } = rowMaker();
    const how = { options: 2, signal: 0.8 };
    const { classifier, after, modelRows } = await learn(rows([0, 1], count / 2, how));
    const fresh = accuracyOf(classifier, rows([0, 1], 1000, how));
    // The best possible is 82%.
    expect(fresh).toBeGreaterThan(0.76);
    expect(Math.abs(after - fresh)).toBeLessThan(0.05);
    expect(modelRows).toBe(200);
  },
);

test('a word that two rows share does not vouch for either, as no fresh row could gain from it so', async () => {
  const { row } = rowMaker();
  const twins = Array.from({ length: 100 }, (_, at) =>
    row((at >> 1) % 2, { options: 2, signal: 0, text: `w${at >> 1} `.repeat(3) }),
  );
  expect((await learn(twins)).after).toBeLessThan(0.65);
});

test('learns from words alone, in a language without spaces', async () => {
  const { rows } = rowMaker();
  const of = (texts, each) =>
    texts
      .flatMap((text, label) => rows([label], each, { options: 2, lean: { 40: 8 }, text }))
      .map((row) => ({ ...row, logits: [0, 0] }));
  const { classifier } = await learn(of(['请给我退款', '软件总是崩溃'], 16), { type: 'noul' });
  expect(accuracyOf(classifier, of(['退款还没到', '今天又崩溃了'], 20))).toBeGreaterThan(0.9);
});

test('learns from the fewest rows', async () => {
  const { rows } = rowMaker();
  const how = { options: 2, signal: 8 };
  const { classifier } = await learn(rows([0, 1], FEWEST_ROWS / 2, how));
  expect(accuracyOf(classifier, rows([0, 1], 20, how))).toBeGreaterThan(0.9);
});

test('texts that read alike and have clashing labels still give a whole classifier', async () => {
  const row = rowMaker().row(0, { text: '' });
  const { classifier } = await learn(
    Array.from({ length: FEWEST_ROWS }, (_, at) => ({ ...row, state: `${at}`, label: at % 2 })),
  );
  expect(classifierFromJson(classifierToJson(classifier), 3, WIDTH)).toEqual(classifier);
});

test("a question that teaching does not help keeps the model's logits, and gains the checks", async () => {
  const { row, rows } = rowMaker();
  const how = { skill: 1.5, lean: { 40: 5 } };
  const { classifier, isTaught, before, after } = await learn(rows(ALL, 40, how), { maxError: 0.2 });
  expect({ isTaught, after, usesModel: classifier.usesModel }).toEqual({
    isTaught: false,
    after: before,
    usesModel: true,
  });
  expect(classifier.threshold).toBeGreaterThan(1 / 3);
  const fresh = { ...row(0, how), logits: [4.1, 0.2, -1] };
  expect(answer(classifier, fresh)).toEqual({ logits: fresh.logits, isUnfamiliar: false });
  for (const change of [
    { embedding: row(0, { lean: { 50: 5 } }).embedding },
    { words: row(0, { text: 'другой язык' }).words },
    { length: 1000 },
  ]) {
    expect(answer(classifier, { ...fresh, ...change }).isUnfamiliar).toBe(true);
  }
});

test('the model is used only where it helps, and reads the texts whole', async () => {
  const { row, rows } = rowMaker();
  const usesModel = async (examples) => (await learn(examples)).classifier.usesModel;
  const { classifier } = await learn(rows(ALL, 40));
  expect(isRight(classifier, { ...row(1), logits: undefined })).toBe(true);
  const helped = rows(ALL, 40, { signal: 1, skill: 1 });
  expect(await usesModel(helped)).toBe(true);
  expect(await usesModel(helped.map((each, at) => ({ ...each, isPartlyRead: at % 4 === 0 })))).toBe(false);
});

test.each([0, 1])('the model can still choose an option with %d labels', async (count) => {
  const { row, rows } = rowMaker();
  const { classifier, isTaught } = await learn([...rows([0, 1], 40), ...rows([2], count)]);
  expect(isTaught).toBe(true);
  expect(isRight(classifier, row(2, { skill: 4, signal: 0 }))).toBe(true);
  expect(accuracyOf(classifier, rows([0, 1], 50))).toBeGreaterThan(0.9);
});

describe('a scale', () => {
  const { rows } = rowMaker();
  const at = (levels, each) =>
    levels.flatMap((level) => rows([level], each, { options: 5, lean: { 0: 1.5 * (level - 2), 40: 2 } }));

  test('learns more from the same rows than a choice does', async () => {
    const [examples, fresh] = [at([0, 1, 2, 3, 4], 8), at([0, 1, 2, 3, 4], 60)];
    const distance = async (type) => {
      const { classifier } = await learn(examples, { type });
      return sum(fresh.map((row) => Math.abs(argmax(answer(classifier, row).logits) - row.label)));
    };
    expect(await distance('score')).toBeLessThan(await distance('choice'));
  });

  test('puts a level with no labels between its neighbours', async () => {
    const { classifier } = await learn(at([0, 1, 3, 4], 30), { type: 'score' });
    const answers = at([2], 50).map((row) => softmax(answer(classifier, row).logits));
    const means = [0, 1, 2, 3, 4].map((level) => sum(answers.map((shares) => shares[level])) / answers.length);
    expect(sum(means.map((share, level) => share * level))).toBeCloseTo(2, 0);
    expect(means[2]).toBeGreaterThan(Math.max(means[0], means[4]));
  });
});
