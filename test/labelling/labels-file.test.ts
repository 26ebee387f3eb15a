import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fieldsOf } from '../../dist/labelling/fields.js';
import { labelsText, readLabelsFile } from '../../dist/labelling/labels-file.js';
import { FIXTURES } from '../support/fixtures.js';

const questionsOf = (questions, areTags = false) => ({ json: JSON.stringify(questions), areTags, keys: [] });
const read = (text) => readLabelsFile({ name: 'labels.csv', bytes: Buffer.from(text) });

const PIECES = [
  'a',
  'Größe',
  ' ',
  '\n',
  '\r\n',
  '\t',
  ',',
  ';',
  '"',
  "'",
  '=',
  '@',
  '-1',
  '\\',
  '😀',
  '\0',
  'TRUE',
  'text',
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(''));

test.each([
  questionsOf({ q: { type: 'noul' } }),
  questionsOf({
    'a  b': { type: 'choice', criteria: { '=x': null, "'y": null, 'a, b': null, none: null, '07': null } },
  }),
  questionsOf({ stars: { type: 'score', criteria: ['1', '2', '3'] } }),
  questionsOf({ bug: { type: 'noul' }, 'slow, or stuck': { type: 'noul' }, '@me': { type: 'noul' } }, true),
])('any texts and labels come back as they were written: $json', async (questions) => {
  const fields = fieldsOf(questions);
  const [{ title, type, choices }] = fields;
  const names = [...choices, 'gone', ...(type === 'noul' ? [] : ['(none of these)'])];
  const label = type === 'tags' ? fc.subarray([...choices, 'gone']) : fc.constantFrom(...names).map((name) => [name]);
  const record = fc.record({
    texts: fc.tuple(text, text).map(([subject, body]) => new Map(Object.entries({ subject, body }))),
    labels: label.map(
      (given) =>
        new Map([
          [title, given],
          ['Old, "question"?', ['[x]']],
        ]),
    ),
    picked: fc.constantFrom('random', 'chosen', 'skipped', 'unknown'),
  });
  const setup = { questions, columns: ['subject', 'body'], maxError: 0.1 };
  // Line ends are all that a reader may change.
  const plain = (file) =>
    JSON.stringify(file, (_, value) => (value instanceof Map ? [...value].sort() : value)).replaceAll('\\r\\n', '\\n');
  await fc.assert(
    fc.asyncProperty(fc.array(record, { minLength: 1, maxLength: 5 }), async (records) => {
      expect(plain(await read(labelsText({ setup, records }, fields)))).toBe(plain({ setup, records }));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a file of version 1 opens', async () => {
  const { setup, records } = await read(readFileSync(join(FIXTURES, 'formats/v1/inbox.labels.csv')));
  expect([setup.columns, setup.maxError]).toEqual([['subject', 'body'], 0.05]);
  expect(
    records.map(({ texts, labels, picked }) => [texts.get('subject'), Object.fromEntries(labels), picked]),
  ).toEqual([
    ['=Refund', { 'Which team?': ['billing'], 'Is it spam?': ['no'] }, 'random'],
    ['Hello', { 'Which team?': ['(none of these)'] }, 'chosen'],
    ['Hm', {}, 'skipped'],
  ]);
});
