import { expect, test } from 'vitest';
import { classifierFromJson, classifierToJson } from '../../dist/teaching/stored-classifier.js';
import { answer, learn, rowMaker, WIDTH } from './support.js';
import { wordsOf } from './words-of.mjs';

const { row, rows } = rowMaker();
const examples = [...rows([0, 1], 30), row(0, { text: 'zanzibar' })];
const stored = (classifier) => JSON.parse(JSON.stringify(classifierToJson(classifier)));
const { classifier } = await learn(examples);

test.each([undefined, 0, 0.2])('storing or cloning changes nothing, at a most error of %s', async (maxError) => {
  const { classifier } = await learn(examples, { maxError });
  expect(classifierFromJson(stored(classifier), 3, WIDTH)).toEqual(classifier);
  expect(structuredClone(classifier)).toEqual(classifier);
});

test('holds no word that only one text has', () => {
  const isKept = (word) => classifier.vocabulary.places.has(wordsOf(word).hashes[0]);
  expect([isKept('note'), isKept('zanzibar')]).toEqual([true, false]);
});

test('refuses damage to any field', () => {
  const json = stored(classifier);
  for (const [key, value] of Object.entries(json)) {
    const cut = typeof value === 'string' ? [value.slice(0, -8), `!${value.slice(1)}`] : [];
    for (const wrong of [...(key === 'max_length' ? [] : [undefined]), null, -1, '', [], {}, ['1', '1', '1'], ...cut]) {
      expect(classifierFromJson({ ...json, [key]: wrong }, 3, WIDTH), key).toBeUndefined();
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
    expect(classifierFromJson(wrong, 3, WIDTH)).toBeUndefined();
  }
  expect(classifierFromJson(json, 4, WIDTH)).toBeUndefined();
});

test("will not answer without the model's logits if it uses them", () => {
  expect(() => answer(classifier, { ...row(0), logits: undefined })).toThrow(/needs the model/);
});
