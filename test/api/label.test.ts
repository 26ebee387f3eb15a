import { Kev } from 'kev-serve';
import { afterAll, expect, test } from 'vitest';
import { DESK, examples, QUESTIONS } from '../support/teaching.js';

const STARTER = { model: 'starter', engine: 'portable', onNotice: () => undefined } as const;
const INBOX = examples(70);
const ROWS = INBOX.map(({ state }) => state);
const kev = await Kev.load(STARTER);
afterAll(() => kev.close());

test('one sitting leads from no labels to a taught file that answers as the session did', async () => {
  await using session = await kev.label(QUESTIONS, ROWS, { maxError: 0.2 });
  expect(await session.next()).toMatchObject({ review: true, answers: { flagged: { answer: expect.any(Boolean) } } });
  expect([await session.taught(), (await session.standing()).questions.desk.outlook.kind]).toEqual([
    undefined,
    'starting',
  ]);

  const skipped = (await session.next()).row;
  await session.skip(skipped);
  let row = 0;
  for (let count = 0; count < 50; count++) {
    ({ row } = await session.next());
    await session.label(row, INBOX[row].labels);
  }
  const wrong = INBOX[row].labels.desk === 'west' ? 'north' : 'west';
  await session.label(row, { desk: wrong });
  expect(await session.doubtful(1)).toMatchObject([
    { row, question: 'desk', label: wrong, suggestion: { answer: INBOX[row].labels.desk } },
  ]);
  expect(await session.undo()).toBe(row);

  const { desk } = (await session.standing()).questions;
  expect(desk).toMatchObject({ labels: 50, evidence: 51, accuracy: 1 });
  expect(desk.sentence).toMatch(/^\d\d% of your 70 rows can be automated with at most 20% errors\./);
  await expect
    .poll(async () => (await session.standing()).questions.desk.curve.length, { timeout: 25_000 })
    .toBeGreaterThan(3);

  const results = await session.answers();
  expect(results.map(({ answers }) => ({ desk: answers.desk.answer, flagged: answers.flagged.answer }))).toEqual(
    INBOX.map(({ labels }) => labels),
  );
  expect(results[skipped].review).toBe(true);
  await using taught = await Kev.load({ ...STARTER, taught: await session.taught() });
  const open = results.filter((each) => !each.answers.desk.labelled && each.row !== skipped);
  expect(open.filter(({ review }) => !review).length).toBeGreaterThan(10);
  for (const { row, answers } of open) {
    const { probabilities, review = false } = (await taught.decide({ state: ROWS[row], questions: QUESTIONS })).answers
      .desk;
    expect([probabilities[answers.desk.answer], review]).toEqual([
      expect.closeTo(answers.desk.probability, 2),
      answers.desk.review,
    ]);
  }

  // What it gives survives storing, and a later sitting carries on from it.
  const labelled = JSON.parse(JSON.stringify(await session.labelled()));
  await using later = await kev.label(QUESTIONS, ROWS, { maxError: 0.2, labelled });
  expect((await later.standing()).questions.desk.sentence).toBe(desk.sentence);
  expect(await later.next()).toEqual(await session.next());
});

test("an app's corrections are kept as it gave them, and are no evidence", async () => {
  await using session = await kev.label({ desk: DESK }, []);
  const state = { subject: 'Hello', count: 2 };
  await session.correct(state, { desk: '(none of these)' });
  expect(await session.labelled()).toEqual([{ state, labels: { desk: '(none of these)' }, picked: 'chosen' }]);
  await session.correct(state, { desk: null });
  expect([await session.labelled(), await session.next()]).toEqual([[], undefined]);
});

test('bad input is refused by name, and a row that cannot be read does not stop the others', async () => {
  const session = await kev.label({ desk: DESK }, ['half of a pair \ud800', ROWS[0]]);
  await expect(session.label(2, { desk: 'west' })).rejects.toThrow(/no row 2/);
  await expect(session.skip(1 - (await session.next()).row)).rejects.toThrow(/is not the next one/);
  await expect(session.label(1, { desk: 'east' })).rejects.toMatchObject({ code: 'invalid_label' });
  await expect(kev.label({ desk: DESK }, [Number.NaN])).rejects.toThrow(/^in row 0, state is NaN/);
  expect(await session.answers()).toMatchObject([{ error: { code: 'invalid_request' } }, { answers: { desk: {} } }]);
  await session.close();
  await expect(session.standing()).rejects.toMatchObject({ code: 'closed' });
});
