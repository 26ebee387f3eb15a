import { afterAll, describe, expect, test } from 'vitest';
import { Kev } from '../../dist/index.js';
import { twinModelDir } from '../support/fixtures.js';

const quiet = { engine: 'portable', onNotice: () => undefined };
const starter = await Kev.load({ model: 'starter', ...quiet });
const twin = await Kev.load({ modelDir: twinModelDir('qwen2-e8'), ...quiet });
afterAll(() => Promise.all([starter.close(), twin.close()]));

const instructions = 'Is this about sport?';
const choiceOf = (criteria) => ({ type: 'choice', instructions, criteria });

describe.each([
  ['the starter', starter],
  ['Kev', twin],
])('on %s, a choice of yes and no', (_, kev) => {
  test.each([
    ['a short text', 'The bank raised its rates again.'],
    ['a scanned text', 'The bank raised its rates again. Shares fell. '.repeat(12)],
  ])('equals the yes/no question, for %s', async (_, state) => {
    const questions = {
      plain: { type: 'noul', instructions },
      yesFirst: choiceOf({ yes: null, no: null }),
      noFirst: choiceOf({ False: null, TRUE: null }),
      letters: choiceOf({ Y: null, N: null }),
      described: { type: 'noul', instructions, criteria: { true: 'A match', false: 'Money' } },
      describedChoice: choiceOf({ Yes: 'A match', No: 'Money' }),
    };
    const { answers } = await kev.decide({ state, questions }, { maxTokens: 64 });
    const yes = answers.plain.noul;
    expect(Object.entries(answers.yesFirst.probabilities)).toEqual([
      ['yes', expect.closeTo(yes, 3)],
      ['no', expect.closeTo(1 - yes, 3)],
    ]);
    expect(answers.noFirst).toMatchObject({ type: 'choice', choice: yes > 0.5 ? 'TRUE' : 'False' });
    expect(answers.letters.probabilities.Y).toBeCloseTo(yes, 3);
    expect(answers.describedChoice.probabilities.Yes).toBeCloseTo(answers.described.noul, 3);
  });
});

test.each([
  ['a yes/no question', { type: 'noul', instructions }, [true, false]],
  ['a choice', choiceOf({ yes: null, no: null }), ['yes', 'no']],
])('what was taught as %s answers the choice', async (_, q, [yes, no]) => {
  // The labels are the opposite of the truth, so only the taught answer can give them.
  const examples = Array.from({ length: 16 }, (_, at) => ({
    state: at % 2 ? `The bank raised rate number ${at}.` : `The team won match number ${at}.`,
    labels: { q: at % 2 ? yes : no },
  }));
  await using kev = await Kev.load({ model: 'starter', taught: await starter.teach({ q }, examples), ...quiet });
  const { answers } = await kev.decide({
    state: 'The bank raised a rate.',
    questions: { q: choiceOf({ no: null, yes: null }) },
  });
  expect(answers.q).toMatchObject({ choice: 'yes', taught: true });
});

test.each([
  [{ instruction: instructions }, true],
  [{ instructions, criteria: { yes: 'A match' } }, true],
  [{ instructions, title: 'Sport', weight: 2 }, undefined],
])('a question whose words are in a misnamed field is marked for review: %j', async (fields, review) => {
  const { answers } = await twin.decide({ state: 'Goal!', questions: { q: { type: 'noul', ...fields } } });
  expect(answers.q.review).toBe(review);
});

describe('an empty state', () => {
  test.each([
    'Is this spam? WIN a free phone, click here now!',
    'Is "win a free phone" spam?',
    'Spam or not: win a free phone',
    { question: 'Is this spam?', text: 'Win a free phone' },
  ])('is refused by the starter if the text may be in the instructions: %j', async (instructions) => {
    const request = { state: '', questions: { spam: { type: 'noul', instructions } } };
    await expect(starter.decide(request)).rejects.toThrow(/^state is empty.*"spam", move it to the state$/);
    expect((await twin.decide(request)).answers.spam.review).toBeUndefined();
  });

  test.each([' \n', null, { subject: '', body: null }])(
    'otherwise gets an unsure answer, marked for review: %j',
    async (state) => {
      const { answers, warnings } = await starter.decide({
        state,
        questions: { q: { type: 'noul', instructions: "Isn't it spam?" } },
      });
      expect([answers.q.review, warnings]).toEqual([true, [expect.stringContaining('the text is empty')]]);
      expect(Math.abs(answers.q.noul - 0.5)).toBeLessThan(0.1);
    },
  );
});
