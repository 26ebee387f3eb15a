import { serialize } from 'node:v8';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../dist/core/json/parse.js';
import { evidenceOf, joined, sentencesOf, shortened, stateOf, wholeText } from '../../dist/core/passages.js';
import { holds } from '../support/properties.js';

const split = (state, size = 300) => [...sentencesOf(parseJson(JSON.stringify(state)), size)];

test('a text is divided at stops and lines, but not where a line only wraps', () => {
  const text =
    'Dr. Okoro rang us on Monday. She said "it is broken!" Then the\r\nline went dead\r\n\r\n12:01 disk sda1 is full\n' +
    '我的卡被扣了两次款,请尽快给我退款。订单号是一二三四五六七八九十号。';
  expect(split(text).map(stateOf)).toEqual([
    'Dr. Okoro rang us on Monday.',
    'She said "it is broken!"',
    'Then the\r\nline went dead',
    '12:01 disk sda1 is full',
    '我的卡被扣了两次款,请尽快给我退款。',
    '订单号是一二三四五六七八九十号。',
  ]);
});

test('short lines and the paragraphs of a page are sentences too', () => {
  const lines = ['ann: the app is slow', 'bob: i want my money back', '<p>Thanks for that.', '</p><p>Goodbye now.'];
  expect(split(`${lines[0]}\n${lines[1]}\n${lines[2]}${lines[3]}`).map(stateOf)).toEqual(lines);
});

test('joined passages share a sentence', () => {
  const [a, b, c, d] = ['Alpha', 'Bravo', 'Cocoa', 'Delta'].map((name) => `${name} came to the door.`);
  expect(joined(split([a, b, c, d].join(' ')), 72).map(stateOf)).toEqual([`${a} ${b} ${c}`, `${c} ${d}`]);
});

test("a field's names go with its text, short records stay whole, and evidence slices the value at its path", () => {
  const body = 'The first sentence is here. The second one follows it. And then there is a third.';
  const state = { id: 7, 'a/b': [{ ok: true, by: 'Ann Smith' }, { ok: false, by: 'Bo Jones' }, { body }] };
  const passages = split(state, 60);
  expect(passages.map(stateOf)).toEqual([
    'id: 7',
    'a/b: \n- ok: True\n  by: Ann Smith',
    'a/b: \n- ok: False\n  by: Bo Jones',
    'a/b: body: The first sentence is here.',
    'a/b: body: The second one follows it.',
    'a/b: body: And then there is a third.',
  ]);
  expect(evidenceOf(passages[2])).toMatchObject({ path: '/a~1b', start: 1, end: 2 });
  expect(evidenceOf(passages[4])).toEqual({ text: body.slice(28, 54), path: '/a~1b/2/body', start: 28, end: 54 });
});

test('the fields under a long name share it, on their way to another thread too', () => {
  const state = { ['name '.repeat(20_000)]: Array(300).fill('word '.repeat(70)) };
  expect(serialize(split(state)).length).toBeLessThan(5 * JSON.stringify(state).length);
});

const anyText = fc.string({
  unit: fc.constantFrom('a', 'word', ' ', '. ', '\n', ', ', '😀', '語', '。'),
  size: 'large',
});

test('no character of a text is lost or halved, and no passage is too long', () => {
  const property = fc.property(anyText, fc.integer({ min: 2, max: 80 }), (text, size) => {
    const sentences = split(text, size);
    for (const passages of [sentences, joined(sentences, size), shortened(wholeText(text), 0.4) ?? [wholeText(text)]]) {
      const unread = text.split('');
      for (const evidence of passages.map(evidenceOf)) {
        expect(text.slice(evidence.start, evidence.end)).toBe(evidence.text);
        expect(evidence.text.isWellFormed()).toBe(true);
        unread.fill(' ', evidence.start, evidence.end);
      }
      expect(unread.join('').trim()).toBe('');
    }
    expect(sentences.filter(({ start, end }) => end - start > size + 1)).toEqual([]);
  });
  holds(property, 150);
});

test('every name and value of a JSON state is in some passage', () => {
  const word = fc.stringMatching(/^[a-z]{3,6}$/);
  const words = fc.array(word, { minLength: 1, maxLength: 30 }).map((list) => list.join(' '));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      words,
      fc.array(tie('value'), { maxLength: 4 }),
      fc.dictionary(words, tie('value'), { maxKeys: 4 }),
    ),
  }));
  const wordsIn = (text) => text.match(/[a-z]+/g) ?? [];
  const property = fc.property(value, (state) => {
    const read = new Set(wordsIn(split(state, 60).map(stateOf).join(' ')));
    expect(wordsIn(JSON.stringify(state)).filter((each) => !read.has(each))).toEqual([]);
  });
  holds(property, 150);
});
