import { describe, expect, test } from 'vitest';
import { ordersOf } from '../../src/playground/ask/orders.js';
import { readPasted } from '../../src/playground/ask/read-pasted.js';
import { askingOf, nameFor, readableJson } from '../../src/playground/form.js';
import { labelsFile } from '../../src/playground/rows/downloads.js';
import { labelsInColumn } from '../../src/playground/rows/labels.js';
import { likelyColumn, linesOf } from '../../src/playground/rows/sheet.js';
import { adviceOn, shortfallOf } from '../../src/playground/teach/readiness.js';

// The bundle exports nothing, so the page's pure parts are imported from their source.

const asking = (json) => askingOf(readPasted(json, []).questions);
const askedOf = (question) => asking(JSON.stringify({ q: question })).questions;
const sheetOf = (rows) => ({ columns: rows[0].map(String), rows: rows.map((cells) => ({ cells })), column: 0 });

describe('pasted JSON', () => {
  test.each([
    '{"10": {"type": "choice", "criteria": {"10": 1.0, "2": null, "__proto__": {"a": [true]}, "": "x"}}, "2": {"type": "noul"}}',
    '{"questions": {"type": "noul", "instructions": ["a", "b"], "criteria": {"true": "x"}, "question": "?"}}',
    '{"s": {"type": "score", "instructions": "Caf\\u00e9?", "criteria": [1, "2", null, {"a": "b"}]}}',
  ])('goes through the form unchanged: %s', (json) => {
    for (const whole of [
      json,
      `{"version": 1, "questions": ${json}}`,
      `\`\`\`json\n{"state": 1, "questions": ${json}}\n\`\`\``,
    ]) {
      expect(asking(whole)).toMatchObject({ json, problem: undefined });
    }
  });

  test('says what the form leaves out', () => {
    const { notes } = readPasted(
      '{"temperature": 2, "questions": {"q": {"type": "choice", "criteria": {"a": 1, "a": 2}}}}',
      [],
    );
    expect(notes).toEqual([
      expect.stringContaining('"temperature"'),
      expect.stringContaining('criteria.a is given more'),
    ]);
  });

  test('keeps the key of a question that is renamed or reworded, and so its labels', () => {
    const noul = (instructions) => ({ type: 'noul', instructions });
    const before = readPasted(JSON.stringify({ a: noul('A?'), b: noul('B?') }), []).questions;
    const after = readPasted(JSON.stringify({ c: noul('C?'), b: noul('New?'), z: noul('A?') }), before).questions;
    expect(after.map(({ key }) => before.find((old) => old.key === key)?.name)).toEqual([undefined, 'b', 'a']);
  });

  test('is shown with its letters, and with its escapes where they are needed', () => {
    const text = 'é 😀 \\u00e9 \n \u0001 \ud800';
    expect(readableJson(text)).toBe(JSON.stringify(text));
  });
});

test('a name follows the question, and differs from the others', () => {
  expect(nameFor('Is this message spam?', [{ name: 'Spam' }])).toBe('spam_2');
  expect(nameFor('???', [])).toBe('question');
});

test.each([
  [2, 2],
  [3, 6],
  [4, 5],
  [30, 31],
])('%i options are tried in %i distinct orders, with each one first', (count, expected) => {
  const names = Array.from({ length: count }, (_, at) => `option ${at}`);
  const orders = ordersOf(names);
  expect([orders.length, new Set(orders.map(String)).size]).toEqual([expected, expected]);
  expect(new Set(orders.map(([first]) => first))).toEqual(new Set(names));
  for (const order of orders) expect(order.toSorted()).toEqual(names.toSorted());
});

test.each([
  [['77', 'a@example.com', 'My parcel is late', 'delivery'], 2],
  [['2024-05-01 10:00', 'Ann Lee', '荷物がまだ届いていません'], 2],
])('the text is guessed to be the wordiest column of %j', (cells, column) => {
  expect(likelyColumn(sheetOf([cells]))).toBe(column);
});

test.each([
  [{ type: 'noul' }, ['TRUE', 'n', 'maybe'], ['yes', 'no']],
  [{ type: 'score', criteria: ['1', '2', '3'] }, ['1', '3', '0'], ['1', '3']],
  [{ type: 'score', criteria: ['low', 'high'] }, ['High', 'low', '1'], ['high', 'low']],
])('a column’s labels for %j are taken, and its last cell is not', (question, cells, names) => {
  const sheet = sheetOf(cells.map((cell, at) => [`text ${at}`, cell]));
  const { found, unknown } = labelsInColumn(sheet, linesOf(sheet), askedOf(question)[0], 1);
  expect([Object.values(found), unknown]).toEqual([names, cells.slice(-1)]);
});

test.each([
  [{ type: 'noul' }, 'labels.csv', '\ufefftext,q\n"\'=1+1, ""a""",no\n'],
  [{ type: 'score', criteria: ['1', '2', '3'] }, 'labels.jsonl', expect.stringContaining('"label": 1}')],
  [{ type: 'choice', criteria: { a: null, '@b': null } }, 'labels.jsonl', expect.stringContaining('"label": "@b"')],
])('labels for %j are saved in a form that cannot be misread', (question, name, text) => {
  expect(labelsFile([{ line: { text: '=1+1, "a"' }, places: [1] }], askedOf(question))).toEqual([name, text]);
});

test.each([
  [[0, 0], 'Label at least 8 rows to teach this.'],
  [[4, 3], 'Label 1 more row to teach this.'],
  [[0, 3], 'Label 5 more rows to teach this, and not all as “no”.'],
  [[20, 0], 'Every label is “yes”. Label 1 more row, with another answer, to teach this.'],
  [[7, 1], undefined],
])('with %j labels, it says %s', (counts, words) => {
  expect(shortfallOf(counts, ['yes', 'no'])).toBe(words);
});

test.each([
  [[3, 3, 2], /^Ready to teach\.$/],
  [[30, 4, 30], /^Ready to teach\.$/],
  [[30, 1, 30], /answering "b" as before/],
])('with %j labels, it names any option that teaching leaves to the model', (counts, words) => {
  expect(adviceOn(counts, ['a', 'b', 'c'])).toMatch(words);
});
