import { describe, expect, test } from 'vitest';
import { FEWEST_ROWS } from '../../dist/core/labels.js';
import { argmax, softmax, sum } from '../../dist/core/probabilities.js';
import { learn } from '../../dist/teaching/learn.js';
import { applyLesson } from '../../dist/teaching/lesson.js';
import { lessonFromJson, lessonToJson } from '../../dist/teaching/stored-lesson.js';
import { accuracyOf, isRight, rowMaker, shareOf, taskOf } from './support.js';

const ALL = [0, 1, 2];

test('learns from embeddings, says how well, and gives the same bytes again', () => {
  const { rows } = rowMaker();
  const task = taskOf(rows(ALL, 16));
  const progress = [];
  const { lesson, isTaught, before, after, automation } = learn(task, (share) => progress.push(share));
  expect({ isTaught, automation, threshold: lesson.threshold }).toEqual({ isTaught: true });
  expect(before).toBe(shareOf(task.rows, ({ logits, label }) => argmax(logits) === label));
  expect(Math.min(after, accuracyOf(lesson, rows(ALL, 30)))).toBeGreaterThan(0.95);
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  expect(progress.at(-1)).toBe(1);
  expect(lessonToJson(learn(task).lesson)).toEqual(lessonToJson(lesson));
});

test('learns from words alone, in a language without spaces', () => {
  const { rows } = rowMaker();
  const of = (texts, each) =>
    texts
      .flatMap((text, label) => rows([label], each, { options: 2, lean: { 40: 8 }, text }))
      .map((row) => ({ ...row, logits: [0, 0] }));
  const { lesson } = learn(taskOf(of(['请给我退款', '软件总是崩溃'], 16), { type: 'noul' }));
  expect(accuracyOf(lesson, of(['退款还没到', '今天又崩溃了'], 20))).toBeGreaterThan(0.9);
});

test('learns from the fewest rows', () => {
  const { rows } = rowMaker();
  const how = { options: 2, signal: 8 };
  const { lesson } = learn(taskOf(rows([0, 1], FEWEST_ROWS / 2, how)));
  expect(accuracyOf(lesson, rows([0, 1], 20, how))).toBeGreaterThan(0.9);
});

test('copies of a text do not vouch for each other', () => {
  const noise = rowMaker().rows(ALL, 10, { signal: 0 });
  const { after, automation } = learn(
    taskOf(
      noise.flatMap((row) => new Array(8).fill(row)),
      { maxError: 0.05 },
    ),
  );
  expect(after).toBeLessThan(0.6);
  expect(automation).toEqual({ threshold: null, share: 0, errorBound: null });
});

test('one empty text with clashing labels still gives a whole lesson', () => {
  const row = rowMaker().row(0, { text: '' });
  const { lesson } = learn(taskOf(Array.from({ length: FEWEST_ROWS }, (_, at) => ({ ...row, label: at % 2 }))));
  expect(lessonFromJson(lessonToJson(lesson), 3)).toEqual(lesson);
});

test("a question that teaching does not help keeps the model's logits, and gains the checks", () => {
  const { row, rows } = rowMaker();
  const how = { skill: 1.5, lean: { 40: 5 } };
  const { lesson, isTaught, before, after } = learn(taskOf(rows(ALL, 40, how), { maxError: 0.1, isModelCostly: true }));
  expect({ isTaught, after, usesModel: lesson.usesModel }).toEqual({ isTaught: false, after: before, usesModel: true });
  expect(lesson.threshold).toBeGreaterThan(1 / 3);
  const fresh = { ...row(0, how), logits: [4.1, 0.2, -1] };
  expect(applyLesson(lesson, fresh)).toEqual({ logits: fresh.logits, isUnfamiliar: false });
  expect(applyLesson(lesson, { ...fresh, embedding: row(0, { lean: { 50: 5 } }).embedding }).isUnfamiliar).toBe(true);
  expect(applyLesson(lesson, { ...fresh, words: row(0, { text: 'другой язык' }).words }).isUnfamiliar).toBe(true);
});

test('a costly model is dropped only when it adds nothing', () => {
  const { row, rows } = rowMaker();
  const lessonOf = (labels, how) => learn(taskOf(rows(labels, 40, how), { isModelCostly: true })).lesson;
  const alone = lessonOf(ALL, {});
  expect(alone.usesModel).toBe(false);
  expect(isRight(alone, { ...row(1), logits: undefined })).toBe(true);
  expect(lessonOf(ALL, { signal: 1, skill: 1 }).usesModel).toBe(true);
  expect(lessonOf([0, 1], {}).usesModel).toBe(true);
});

test.each([0, 1])('the model can still choose an option with %d labels', (count) => {
  const { row, rows } = rowMaker();
  const { lesson, isTaught } = learn(taskOf([...rows([0, 1], 40), ...rows([2], count)]));
  expect(isTaught).toBe(true);
  expect(isRight(lesson, row(2, { skill: 4, signal: 0 }))).toBe(true);
  expect(accuracyOf(lesson, rows([0, 1], 50))).toBeGreaterThan(0.8);
});

describe('a scale', () => {
  const { rows } = rowMaker();
  const at = (levels, each) =>
    levels.flatMap((level) => rows([level], each, { options: 5, lean: { 0: 1.5 * (level - 2), 40: 2 } }));

  test('learns more from the same rows than a choice does', () => {
    const [examples, fresh] = [at([0, 1, 2, 3, 4], 8), at([0, 1, 2, 3, 4], 60)];
    const distance = (type) => {
      const { lesson } = learn(taskOf(examples, { type }));
      return sum(fresh.map((row) => Math.abs(argmax(applyLesson(lesson, row).logits) - row.label)));
    };
    expect(distance('score')).toBeLessThan(distance('choice'));
  });

  test('puts a level with no labels between its neighbours', () => {
    const { lesson } = learn(taskOf(at([0, 1, 3, 4], 30), { type: 'score' }));
    const answers = at([2], 50).map((row) => softmax(applyLesson(lesson, row).logits));
    const means = [0, 1, 2, 3, 4].map((level) => sum(answers.map((shares) => shares[level])) / answers.length);
    expect(sum(means.map((share, level) => share * level))).toBeCloseTo(2, 0);
    expect(means[2]).toBeGreaterThan(Math.max(means[0], means[4]));
  });
});

describe('review', () => {
  const isTrusted = (lesson, row) => {
    const { logits, isUnfamiliar } = applyLesson(lesson, row);
    return !isUnfamiliar && Math.max(...softmax(logits)) >= (lesson.threshold ?? 2);
  };

  test('errors among trusted fresh rows are within the limit in nine draws of ten', () => {
    const how = { options: 2, signal: 1 };
    const fresh = rowMaker(99).rows([0, 1], 500, how);
    const errors = Array.from({ length: 10 }, (_, seed) => {
      const { lesson } = learn(taskOf(rowMaker(seed + 1).rows([0, 1], 100, how), { maxError: 0.1 }));
      const trusted = fresh.filter((row) => isTrusted(lesson, row));
      expect(trusted.length).toBeGreaterThan(200);
      return 1 - accuracyOf(lesson, trusted);
    });
    expect(shareOf(errors, (error) => error <= 0.1)).toBeGreaterThanOrEqual(0.9);
  });

  test('a kind of text that the options leave out is not trusted', () => {
    const { rows } = rowMaker();
    const { lesson } = learn(taskOf(rows(ALL, 40), { maxError: 0.05 }));
    expect(shareOf(rows([3], 100), (row) => isTrusted(lesson, row))).toBeLessThan(0.1);
    expect(shareOf(rows(ALL, 50), (row) => isTrusted(lesson, row))).toBeGreaterThan(0.65);
  });
});
