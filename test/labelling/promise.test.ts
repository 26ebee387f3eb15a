import { describe, expect, test } from 'vitest';
import { NONE_OF_THESE } from '../../dist/core/labelling.js';
import { marginOf } from '../../dist/labelling/sample-check.js';
import { standingOf } from '../../dist/labelling/standing.js';
import { withThreshold } from '../../dist/labelling/taught-json.js';
import { train } from '../../dist/labelling/train.js';
import { automationOf } from '../../dist/teaching/threshold.js';
import { accuracyOf, answer, isRight, isTrusted, learn, readerOf, rowMaker, shareOf } from '../teaching/support.js';

const ALL = [0, 1, 2];
const HARD = { options: 2, signal: 1 };
const as = (picked, rows) => rows.map((row) => ({ ...row, picked }));
const trials = (count, confidence, error = 0) =>
  Array(count).fill({ confidence, risk: 1 - confidence, error, isHeldBack: false });

describe('the threshold', () => {
  test("is the lowest whose bound holds, which is Wilson's", () => {
    const some = [...trials(95, 0.99), ...trials(5, 0.99, 1), ...trials(20, 0.6, 1)];
    // As statsmodels gives for proportion_confint(5, 100, 0.1, 'wilson').
    expect(automationOf(some, 0.1)).toEqual({
      threshold: 0.99,
      share: 100 / 120,
      errorBound: expect.closeTo(0.0992, 4),
    });
    expect(automationOf(some, 0.09).threshold).toBeNull();
  });

  test('is not won by a run of luck among unsure answers', () => {
    expect(automationOf(trials(30, 0.999), 0.1).share).toBe(1);
    expect(automationOf(trials(30, 0.7), 0.1).share).toBe(0);
  });
});

test('a person who stops as soon as half is automated has the promise kept in nine draws of ten', async () => {
  const fresh = rowMaker(99).rows([0, 1], 1000, HARD);
  const errors = [];
  for (let seed = 1; seed <= 10; seed++) {
    const rows = rowMaker(seed).rows([0, 1], 200, HARD);
    for (let count = 100; count <= rows.length; count += 100) {
      const { classifier, trials } = await learn(rows.slice(0, count), { maxError: 0.1 });
      if (automationOf(trials, 0.1).share < 0.5) continue;
      errors.push(
        1 -
          accuracyOf(
            classifier,
            fresh.filter((row) => isTrusted(classifier, row)),
          ),
      );
      break;
    }
  }
  expect(errors.filter((error) => error <= 0.1).length).toBeGreaterThanOrEqual(9);
});

test('an easy inbox is nearly all automated, but not a kind of text that the options leave out', async () => {
  const { rows } = rowMaker();
  const { classifier } = await learn(rows(ALL, 60), { maxError: 0.05 });
  expect(shareOf(rows([3], 100), (row) => isTrusted(classifier, row))).toBeLessThan(0.1);
  expect(shareOf(rows(ALL, 100), (row) => isTrusted(classifier, row))).toBeGreaterThan(0.88);
});

test('"none of these" is an error, and teaches the classifier to be unsure of such rows', async () => {
  const { rows } = rowMaker();
  const strangers = (count) =>
    rows([0], count, { lean: { 0: 4, 3: 3 } }).map((row) => ({ ...row, label: NONE_OF_THESE }));
  const { classifier, after } = await learn([...rows(ALL, 50), ...strangers(50)], { maxError: 0.05 });
  expect(after).toBeCloseTo(0.75, 1);
  expect(shareOf(strangers(100), (row) => isTrusted(classifier, row))).toBeLessThan(0.15);
  expect(shareOf(rows(ALL, 50), (row) => isTrusted(classifier, row))).toBeGreaterThan(0.8);
});

test('chosen labels teach and prove nothing, and a skipped row is half an error', async () => {
  const { rows } = rowMaker();
  const chosen = await learn(as('chosen', rows(ALL, 40)), { maxError: 0.1 });
  expect([chosen.after, chosen.classifier.threshold]).toEqual([1, null]);
  expect(standingOf(chosen.trained, 0.1)).toMatchObject({ labels: 120, evidence: 0, outlook: { kind: 'not_random' } });
  const skipping = await learn([...rows(ALL, 40), ...as('skipped', rows(ALL, 2))]);
  expect(skipping.trials.map(({ error }) => error).filter(Boolean)).toEqual(Array(6).fill(0.5));
});

test('a model that is right but timid is automated, though it stays untaught', async () => {
  const rows = rowMaker()
    .rows([0, 1], 40, { options: 2, signal: 0 })
    .map((row) => ({ ...row, logits: [1 - row.label, row.label] }));
  const { isTaught, classifier } = await learn(rows, { type: 'noul', maxError: 0.1 });
  expect([isTaught, classifier.threshold]).toEqual([false, 0.7311]);
});

test('a text that was read in part is not counted as automated', async () => {
  const rows = rowMaker().rows(ALL, 60);
  const { trials, truncated } = await learn(rows.map((row, at) => ({ ...row, isCut: at % 2 === 0 })));
  expect(truncated).toBe(90);
  expect(automationOf(trials, 0.1).share).toBeLessThanOrEqual(0.5);
});

test('the promise for tags is about the whole list, and a tag that never came up does not stop it', async () => {
  const { row } = rowMaker();
  const ids = ['a', 'b', 'c', 'd', 'never'];
  const rowsFrom = (count) =>
    Array.from({ length: count }, (_, at) => {
      const tags = ids.map((id, bit) => (id === 'never' ? 0 : (at >> bit) % 2));
      return { ...row(0, { lean: tags.map((tag) => 1.9 * tag) }), logits: [2, 0], tags };
    });
  const [rows, fresh] = [rowsFrom(304), rowsFrom(1008)];
  const set = { tags: true, rendered: ids.map((id) => ({ id, type: 'noul', keys: ['false', 'true'] })) };
  const labelled = rows.map(({ state, tags }) => ({
    state,
    picked: 'random',
    labels: Object.fromEntries(ids.map((id, at) => [id, tags[at]])),
  }));
  const classifiers = (await train(readerOf(rows), set, labelled, {})).map(({ learned }) =>
    withThreshold(learned, 0.1),
  );
  const isWrong = (row) => classifiers.some((classifier, at) => !isRight(classifier, { ...row, label: row.tags[at] }));
  const automated = fresh.filter((row) => classifiers.every((classifier) => isTrusted(classifier, row)));
  expect(shareOf(fresh, isWrong)).toBeGreaterThan(0.15);
  expect(automated.length).toBeGreaterThan(200);
  expect(shareOf(automated, isWrong)).toBeLessThanOrEqual(0.1);
});

describe('a sheet of unknown origin', () => {
  const pool = as('unknown', rowMaker().rows([0, 1], 800, { ...HARD, skill: 0.5 }));
  const leastSure = (rows, logitsOf) => rows.toSorted((a, b) => marginOf(logitsOf(a)) - marginOf(logitsOf(b)));

  test.each([
    ['in random order', pool.slice(0, 300)],
    ['sorted by label', pool.slice(0, 300).sort((a, b) => a.label - b.label)],
  ])('is evidence when it is a random sample %s', async (_, sheet) => {
    const { looksPicked, trials } = await learn(sheet, { unlabelled: pool.slice(300) });
    expect([looksPicked, trials.length]).toEqual([false, 300]);
  });

  test.each([0, 100])('gets no promise when it grew by the least sure rows, from %d random ones', async (first) => {
    const sheet = pool.slice(0, first);
    while (sheet.length < 300) {
      const { classifier } = sheet.length > 0 ? await learn(sheet) : {};
      const rest = pool.filter((row) => !sheet.includes(row));
      sheet.push(...leastSure(rest, (row) => (classifier ? answer(classifier, row) : row).logits).slice(0, 50));
    }
    const { trained, classifier } = await learn(sheet, { maxError: 0.3 });
    expect(classifier.threshold).toBeNull();
    expect(standingOf(trained, 0.3).sentence).toMatch(/picked by how sure the model was.*Label rows in random order/);
  });

  test('gets none when only the unsure rows have labels, in whatever order', async () => {
    const unsure = new Set(leastSure(pool, ({ logits }) => logits).slice(0, 300));
    const [labelled, unlabelled] = [true, false].map((is) => pool.filter((row) => unsure.has(row) === is));
    expect((await learn(labelled, { unlabelled })).looksPicked).toBe(true);
  });
});

describe('the sentence', () => {
  const sentence = (some, maxError, rows) =>
    standingOf({ examples: some, learned: { trials: some } }, maxError, rows).sentence;
  const mixed = (count, confidence, errors) => [
    ...trials(count - errors, confidence),
    ...trials(errors, confidence, 1),
  ];

  test.each([
    [
      [...mixed(58, 0.99, 0), ...mixed(22, 0.85, 4), ...mixed(20, 0.5, 10)],
      0.1,
      /^58% of your 4,000 rows can be automated with at most 10% errors\. About 25 more labels should reach 80%\.$/,
    ],
    [mixed(100, 0.999, 0), 0.05, /^100% of .* 5% errors\. More labels would add little\.$/],
    [
      mixed(100, 0.92, 8),
      0.1,
      /^Nothing can be automated with at most 10% errors yet, but 100% of your 4,000 rows could be with at most 15%\. About \d+ more labels should automate 100% of the rows at your rate\.$/,
    ],
    [mixed(200, 0.55, 90), 0.05, /^Nothing .* yet\. Your rate looks out of reach/],
    [mixed(20, 0.55, 9), 0.05, /^Nothing .* yet\. Label about 30 more rows/],
  ])('says where the person stands: %#', (some, maxError, words) => {
    expect(sentence(some, maxError, 4000)).toMatch(words);
  });
});
