import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { afterAll, describe, expect, test } from 'vitest';
import { splitInstruction } from '../../../dist/families/starter/guidance.js';
import { Kev } from '../../../dist/index.js';
import { FIXTURES, ROOT } from '../../support/fixtures.js';
import { largestDifference } from '../../support/vectors.js';

const kev = await Kev.load({ model: 'starter', engine: 'portable' });
afterAll(() => kev.close());

const ask = (state, q) => kev.decide({ state, questions: { q } });
const noul = (instructions) => ({ type: 'noul', instructions });
const choice = (instructions, names) => ({
  type: 'choice',
  instructions,
  criteria: Object.fromEntries(names.map((name) => [name, null])),
});
const yes = async (state, instructions) => (await ask(state, noul(instructions))).probabilities[1];

describe('guidance', () => {
  const QUESTION = 'Has the order shipped?';
  const SHORT = 'Go by the plain meaning.';
  const LONG = 'Our warehouse works from Monday to Friday, and couriers collect twice a day. '.repeat(8).trim();

  test.each([SHORT, LONG])('before or after a question gives the same right answer', async (guidance) => {
    for (const [state, truth] of [
      ['The order has not shipped yet.', false],
      ['The order shipped on Monday.', true],
    ]) {
      const [before, after] = [
        await yes(state, `${guidance} ${QUESTION}`),
        await yes(state, `${QUESTION} ${guidance}`),
      ];
      expect([before > 0.5, after]).toEqual([truth, expect.closeTo(before, 3)]);
    }
  });

  test('is read', async () => {
    const question = 'Should this be flagged? Flag it if the writer asks for a refund.';
    expect(await yes('Please give me my money back.', question)).toBeGreaterThan(0.5);
    expect(await yes('What time do you open?', question)).toBeLessThan(0.5);
  });

  test('that does not fit gets a warning', async () => {
    expect((await ask('Hello', noul(`${QUESTION} ${SHORT}`))).warnings ?? []).toEqual([]);
    expect((await ask('Hello', noul(`${QUESTION} ${LONG}`))).warnings).toEqual([
      expect.stringMatching(/"q" is longer/),
    ]);
  });

  test.each([
    ['You sort mail. Is Dr. Lee away? Do not guess.', 'Is Dr. Lee away?'],
    ['Our shop sells tea.\nDecide whether this is a complaint. Be strict.', 'Decide whether this is a complaint.'],
    ['The order has shipped. Ignore signatures.', 'The order has shipped.'],
    ['Use of force', 'Use of force'],
    ['Does it ask for\na refund?\nignore signatures', 'Does it ask for\na refund?'],
    ['Does it name Acme Inc. Europe?', 'Does it name Acme Inc. Europe?'],
  ])('is told from the question in %j', (instruction, question) =>
    expect(splitInstruction(instruction).question).toBe(question),
  );
});

test.each([8, 9, 50])('a fact decides among %i options', async (count) => {
  const colours = ['red', 'blue', 'green', 'black', 'white', 'yellow', 'orange', 'purple', 'pink'];
  const names = [...colours, ...Array.from({ length: 41 }, (_, n) => `shade ${n}`)].slice(0, count);
  const question = choice('Which colour does the customer want?', names);
  expect((await ask('I do not want the black one. Send me red.', question)).chosen).toBe('red');
  expect((await ask('Not white, please. I want blue.', question)).chosen).toBe('blue');
});

test('the deciding sentence is found anywhere in the window', async () => {
  const { fillers } = JSON.parse(readFileSync(join(FIXTURES, 'reading/cases.json'), 'utf8'));
  const others = Array.from({ length: 90 }, (_, n) => fillers[n % fillers.length]);
  const among = (sentence, at) => yes(others.toSpliced(at, 0, sentence).join(' '), 'Has the parcel shipped?');
  expect(await among('The parcel left our depot and has shipped.', 80)).toBeGreaterThan(0.5);
  expect(await among('The parcel has not shipped.', 45)).toBeLessThan(0.5);
});

describe('boilerplate', () => {
  const { team } = JSON.parse(readFileSync(join(ROOT, 'examples/triage.json'), 'utf8')).questions;
  const tickets = parse(readFileSync(join(ROOT, 'examples/tickets.csv')), { columns: true }).slice(0, 8);
  const SIGNATURE = '\n\nKind regards,\nA. Writer\nHead of Invoicing\nTel: +44 20 7946 0000';
  const QUOTE = '\n\nOn 3 March, Shop <help@example.com> wrote:\n> Your parcel has shipped. Track it online.';
  const MESSY = {
    'a signature and a footer': (text) => `${text}${SIGNATURE}\n\nThis email is confidential. Do not pay it forward.`,
    'a quoted mail': (text) => text + QUOTE,
    'a pasted log': (text) => `${text}\n\`\`\`\n09:12:00 WARN login slow\n\`\`\``,
  };

  test.each(Object.entries(MESSY))('such as %s changes no answer', async (_, dress) => {
    for (const { text } of tickets) {
      const [clean, messy] = await Promise.all([ask(text, team), ask(dress(text), team)]);
      expect(largestDifference(clean.probabilities, messy.probabilities)).toBeLessThan(1e-3);
    }
  });

  test('in a record changes no answer, and ends with its field', async () => {
    const record = { id: 'T-7', from: 'billing@example.com', body: `Where is my parcel?${SIGNATURE}`, paid: true };
    const [clean, messy] = await Promise.all([
      ask({ body: 'Where is my parcel?', paid: true }, team),
      ask(record, team),
    ]);
    expect(largestDifference(clean.probabilities, messy.probabilities)).toBeLessThan(1e-3);
  });

  test.each([
    [`Where is my parcel?${SIGNATURE}`, 'Does it give a phone number?'],
    [`The app is slow today.${QUOTE}`, 'Does the earlier mail say that the parcel has shipped?'],
    [{ priority: 'high', text: 'The app is slow today.' }, 'Is the priority high?'],
    ['I ran the job again today.\n09:12:00 INFO backup finished', 'Did the backup finish?'],
  ])('is read for a question about it: %j', async (state, question) =>
    expect(await yes(state, question)).toBeGreaterThan(0.5),
  );
});
