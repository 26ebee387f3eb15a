import { expect, test } from 'vitest';
import { LabelBook } from '../../dist/labelling/label-book.js';
import { keyOf, Sample, shortKey } from '../../dist/labelling/picker.js';

const STATES = Array.from({ length: 200 }, (_, at) => `text ${at}`);
const open = (states = STATES, labelled = []) => new LabelBook(['q'], states, labelled);
const offered = (states, count) =>
  open(states)
    .upcoming(count)
    .map((row) => states[row]);

test('the order is unrelated to the file, the same in any export, and has each text once', () => {
  const first = open().upcoming(100);
  expect(Math.abs(first.filter((row) => row < 100).length - 50)).toBeLessThan(12);
  expect(offered([...STATES.toReversed(), ' TEXT  7'], 300)).toEqual(offered(STATES, 300));
});

test('a sample for a sheet has the same order, less the texts that were seen', () => {
  const [seen, ...rest] = offered(STATES, 6);
  const sample = new Sample(5, new Set([shortKey(keyOf(seen))]));
  for (const state of [...STATES, ...STATES]) sample.add(state, state);
  expect(sample.items()).toEqual(rest);
});

test('a label is evidence only once the random order has reached its row', () => {
  const book = open();
  const [first, second, third] = offered(STATES, 3);
  const origins = () => book.all().map(({ picked }) => picked);
  book.label(third, { q: 0 });
  book.label('not among the rows', { q: 1 });
  book.label(first, { q: 0 });
  expect(origins()).toEqual(['chosen', 'chosen', 'random']);
  book.skip(second);
  expect(origins()).toEqual(['random', 'chosen', 'random', 'skipped']);
  book.label(first, { q: 1 });
  expect(book.all()[2]).toEqual({ state: first, labels: { q: 1 }, picked: 'random' });
});

test('undo takes back labels, corrections and skips, newest first', () => {
  const book = open();
  const [a, b] = book.upcoming(2);
  book.label(STATES[a], { q: 0 });
  book.skip(STATES[b]);
  book.label(STATES[a], { q: 1 });
  expect([book.undo(), book.at(a).labels]).toEqual([a, { q: 0 }]);
  expect([book.undo(), book.undo(), book.undo()]).toEqual([b, a, undefined]);
  expect([book.all(), book.upcoming(2)]).toEqual([[], [a, b]]);
});

test('a later sitting carries on, keeps labels whose rows are gone, and asks again for a new question', () => {
  const book = open();
  const [a, b, c] = offered(STATES, 3);
  for (const state of [a, b]) book.label(state, { q: 0 });
  const newer = STATES.filter((state) => state !== a);
  const later = open(newer, book.all());
  expect([later.all(), newer[later.upcoming(1)[0]]]).toEqual([book.all(), c]);
  expect(STATES[new LabelBook(['q', 'another'], STATES, book.all()).upcoming(1)[0]]).toBe(a);
});
