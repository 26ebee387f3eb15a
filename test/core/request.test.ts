import { expect, test } from 'vitest';
import { readRequest } from '../../dist/core/request.js';

const read = (request, dateFacts = false) => readRequest(JSON.stringify(request), { dateFacts });
const asking = (question, state = 'text') => ({ state, questions: { q: question } });
const NOUL = { type: 'noul' };

test.each([
  [{ questions: { q: NOUL } }, 'state is missing'],
  [{ state: 1 }, 'questions must be an object'],
  [{ ...asking(NOUL), model: 7 }, 'model must be a string'],
  [asking('yes?'), 'questions.q must be an object'],
  [asking({ type: 'rank' }), 'questions.q.type must be "noul", "choice" or "score"'],
  [asking({ type: 'choice' }), 'questions.q.criteria must be an object'],
  [asking({ type: 'score', criteria: [] }), 'questions.q.criteria is empty'],
  [
    asking({ type: 'score', criteria: ['a', JSON.parse('['.repeat(33) + ']'.repeat(33))] }),
    'questions.q.criteria[1] is nested over 32',
  ],
  [asking({ type: 'noul', instructions: '\ud83d' }), 'questions.q.instructions holds half of a surrogate pair'],
  [{ state: 1, questions: { 'a\n\u001b[2J': {} } }, 'questions["a\\n\\u001b[2J"].type must be'],
])('a schema error names its field, case %#', (request, words) => {
  expect(() => read(request)).toThrow(
    expect.objectContaining({ code: 'invalid_request', message: expect.stringContaining(words) }),
  );
});

test('an unbroken run is refused just past its limit, and long prose is not', () => {
  expect(read(asking(NOUL, `a ${'_'.repeat(65_536)} b`)).state).toHaveLength(65_540);
  expect(read(asking(NOUL, 'some words. '.repeat(100_000))).state).toHaveLength(1_200_000);
  for (const run of ['a', '_', ' ']) {
    expect(() => read(asking(NOUL, run.repeat(65_537)))).toThrow(
      /state has an unbroken run of 65,537 .* limit of 65,536/,
    );
  }
});

test('text that rendering would blow up is refused', () => {
  let state: unknown = Array(200_000).fill(1);
  for (let depth = 0; depth < 30; depth++) state = { in: state };
  expect(() => read(asking(NOUL, state))).toThrow(/comes to over 8,000,000 characters/);
});

test('the limit on rendered text is for all the fields together', () => {
  let deep: unknown = Array(70_000).fill(1);
  for (let depth = 0; depth < 30; depth++) deep = [deep];
  expect(read(asking(NOUL, deep)).state.length).toBeGreaterThan(4_000_000);
  expect(() => read(asking({ ...NOUL, instructions: deep }, deep))).toThrow(/comes to over 8,000,000 characters/);
});

test('date facts count days in years below 100', () => {
  expect(read(asking(NOUL, '0099-12-31 0100-01-01'), true).state).toContain('0100-01-01 is 1 day after 0099-12-31.');
});
