import { expect, test } from 'vitest';
import { learn } from '../../dist/teaching/learn.js';
import { applyLesson } from '../../dist/teaching/lesson.js';
import { lessonFromJson, lessonToJson } from '../../dist/teaching/stored-lesson.js';
import { rowMaker, taskOf } from './support.js';
import { wordsOf } from './words-of.mjs';

const { row, rows } = rowMaker();
const examples = [...rows([0, 1], 30), row(0, { text: 'zanzibar' })];
const stored = (lesson) => JSON.parse(JSON.stringify(lessonToJson(lesson)));
const { lesson } = learn(taskOf(examples));

test.each([undefined, 0, 0.2])('storing or cloning changes nothing, at a most error of %s', (maxError) => {
  const { lesson } = learn(taskOf(examples, { maxError }));
  expect(lessonFromJson(stored(lesson), 3)).toEqual(lesson);
  expect(structuredClone(lesson)).toEqual(lesson);
});

test('holds no word that only one text has', () => {
  const isKept = (word) => lesson.vocabulary.places.has(wordsOf(word).hashes[0]);
  expect([isKept('note'), isKept('zanzibar')]).toEqual([true, false]);
});

test('refuses damage to any field', () => {
  const json = stored(lesson);
  for (const [key, value] of Object.entries(json)) {
    const cut = typeof value === 'string' ? [value.slice(0, -8), `!${value.slice(1)}`] : [];
    for (const wrong of [undefined, null, -1, '', [], {}, ['1', '1', '1'], ...cut]) {
      expect(lessonFromJson({ ...json, [key]: wrong }, 3), key).toBeUndefined();
    }
  }
  const notNumbers = `////${json.weights.slice(4)}`;
  for (const wrong of [
    null,
    'text',
    { ...json, threshold: 2 },
    { ...json, uses_model: false },
    { ...json, weights: notNumbers },
  ]) {
    expect(lessonFromJson(wrong, 3)).toBeUndefined();
  }
  expect(lessonFromJson(json, 4)).toBeUndefined();
});

test("will not answer without the model's logits if it uses them", () => {
  expect(() => applyLesson(lesson, { ...row(0), logits: undefined })).toThrow(/needs the model/);
});
