import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { Kev } from '../../../dist/index.js';
import { FIXTURES } from '../../support/fixtures.js';

const kev = await Kev.load({ model: 'starter', engine: 'portable' });
afterAll(() => kev.close());

const shares = async (state, q) => (await kev.decide({ state, questions: { q } })).probabilities;
const noul = (instructions) => ({ type: 'noul', instructions });

describe('on contrast cases that played no part in training', () => {
  const { pairs, json, choices, fillers } = JSON.parse(readFileSync(join(FIXTURES, 'reading/cases.json'), 'utf8'));
  const share = (rights) => rights.filter(Boolean).length / rights.length;
  const accuracy = async (some, dress = (state) => state) =>
    share(
      await Promise.all(
        some.flatMap((pair, at) =>
          ['no', 'yes'].map(
            async (side, label) => (await shares(dress(pair[side], at), noul(pair.question)))[label] > 0.5,
          ),
        ),
      ),
    );
  const among = (sentence, at) =>
    [0, 1, 2, 3]
      .map((n) => fillers[(7 * at + 13 * n) % fillers.length])
      .toSpliced(at % 5, 0, sentence)
      .join(' ');

  test('it reads sentences', async () => expect(await accuracy(pairs)).toBeGreaterThanOrEqual(0.88));
  test('it finds the sentence among four others', async () =>
    expect(await accuracy(pairs, among)).toBeGreaterThanOrEqual(0.82));
  test('it reads JSON', async () => expect(await accuracy(json)).toBeGreaterThanOrEqual(0.8));
  test('it reads options that differ by a fact', async () => {
    const rights = choices.map(async ({ type, question, options, state, answer }) => {
      const criteria = type === 'score' ? options : Object.fromEntries(options.map((option) => [option, null]));
      const found = await shares(state, { type, instructions: question, criteria });
      return options[found.indexOf(Math.max(...found))] === answer;
    });
    expect(share(await Promise.all(rights))).toBeGreaterThanOrEqual(0.8);
  });
});
