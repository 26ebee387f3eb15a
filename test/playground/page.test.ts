import { describe, expect, test } from 'vitest';
import { conclusionOf, ordersOf } from '../../src/playground/ask/orders.js';
import { readPasted } from '../../src/playground/ask/read-pasted.js';
import { askingOf, nameFor, readableJson } from '../../src/playground/form.js';

// The bundle exports nothing, so the page's pure parts are imported from their source.

const asking = (json) => askingOf(readPasted(json, []).questions);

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

  test('keeps the key of one renamed option, and gives new keys to a new list', () => {
    const read = (names, known) =>
      readPasted(JSON.stringify({ q: { type: 'score', criteria: names } }), known).questions;
    const keysOf = (names) => read(names, read(['a', 'b'], []))[0].options.map(({ key }) => key);
    expect([keysOf(['a', 'x']), keysOf(['b', 'a'])]).toEqual([
      ['a', 'b'],
      ['b', 'a'],
    ]);
    expect(keysOf(['x', 'y']).filter((key) => key.length < 2)).toEqual([]);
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
  [4, 24],
  [30, 31],
])('%i options are tried in %i distinct orders, with each one first', (count, expected) => {
  const names = Array.from({ length: count }, (_, at) => `option ${at}`);
  const orders = ordersOf(names);
  expect([orders.length, new Set(orders.map(String)).size]).toEqual([expected, expected]);
  expect(new Set(orders.map(([first]) => first))).toEqual(new Set(names));
  for (const order of orders) expect(order.toSorted()).toEqual(names.toSorted());
});

test.each([
  [4, [0.01, 0.02], /^No: /],
  [5, [0.01, 0.04], /^It may: /],
  [5, [0.5, 0.6], /^Probably not: /],
])('one winner among %i options, with leads of %j, is concluded as %s', (count, leads, words) => {
  expect(conclusionOf(leads.map((lead) => ({ order: new Array(count), winner: 'a', lead }))).words).toMatch(words);
});
