import { expect, test } from 'vitest';
import { wordsOf } from './words-of.mjs';

const shared = (a, b) => wordsOf(a).hashes.filter((hash) => wordsOf(b).hashes.includes(hash)).length;

test('counts words and their pairs', () => {
  // go, start+go, on, go+on, on+go
  expect([...wordsOf('go on go on').counts]).toEqual([2, 1, 2, 2, 1]);
  expect(wordsOf(' \n').hashes).toHaveLength(0);
});

test('ignores case, width, spacing and how an accent is encoded', () => {
  expect(wordsOf('ＣＡＦＥ\u0301  Open！')).toEqual(wordsOf('café open !'));
});

test('forms of a word share its start', () => {
  expect(shared('my refund', 'was refunded')).toBe(1);
});

test.each([
  ['Chinese', '请给我退款吧', '退款没到', 3],
  ['Japanese, beside Latin letters', 'iPhoneを返品', 'その iPhone', 2],
  ['Thai', 'ขอคืนเงิน', 'ได้คืนไหม', 3],
])('finds what texts share in %s', (_, a, b, count) => {
  expect(shared(a, b)).toBe(count);
});

test.each([
  ['words', 'some words '],
  ['one unbroken word', 'a'],
  ['accents', '\u0301\u0316'],
])('sees the end of a million characters of %s', (_, piece) => {
  const text = piece.repeat(1e6 / piece.length);
  expect(wordsOf(`${text} end`).hashes).toContain(wordsOf('end').hashes[0]);
});
