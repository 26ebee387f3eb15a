import { afterAll, beforeAll, expect, test } from 'vitest';
import { Kev } from '../../dist/index.js';
import { runNode } from '../support/cli.js';
import { TWIN_CASES, twinCase } from '../support/files.js';
import { twinModelDir } from '../support/fixtures.js';
import { probabilitiesOf } from '../support/vectors.js';

const THREE = twinCase('three-types');
const { state, questions } = JSON.parse(THREE.request_text);
const like = (expected) => expected.questions.map(({ whole }) => whole.map((share) => expect.closeTo(share, 2.5)));

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

let kev: Kev;
beforeAll(async () => {
  kev = await Kev.load({ modelDir: twinModelDir('qwen2-e8'), engine: 'portable', maxQueue: 4 });
});
afterAll(() => kev.close());

test("decideMany gives PyTorch's answers in order, around a bad item and within a small queue", async () => {
  const outcomes = await kev.decideMany([
    { state: Number.NaN, questions },
    ...TWIN_CASES.map((each) => each.request_text),
  ]);
  expect(outcomes[0].error.code).toBe('invalid_request');
  expect(
    outcomes.slice(1).map(({ answers }) => Object.values(answers).map((answer) => probabilitiesOf(answer))),
  ).toEqual(TWIN_CASES.map(like));
  await expect(kev.decideMany(THREE.request_text)).rejects.toMatchObject({ code: 'invalid_request' });
  await expect(kev.decideMany([], { temperature: 0 })).rejects.toMatchObject({ code: 'invalid_option' });
});

test('generate yields each answer, and marks only those that read a cut state', async () => {
  const items = await all(kev.generate(THREE.request_text));
  expect(items.map(({ id }) => id)).toEqual(THREE.questions.map(({ id }) => id));
  expect(items.map(({ answer }) => probabilitiesOf(answer))).toEqual(like(THREE));

  const request = { state, questions: { short: { type: 'noul' }, long: { type: 'noul', instructions: 'Well?' } } };
  const maxTokens = (await kev.countTokens(request)).longest_row - 1;
  const cut = await all(kev.generate(request, { maxTokens, overflow: 'truncate' }));
  expect(cut.map(({ truncated }) => truncated)).toEqual([undefined, true]);
  await expect(all(kev.generate(request, { maxTokens, overflow: 'refuse' }))).rejects.toMatchObject({
    code: 'state_too_long',
  });
});

test('generate yields before the request is finished, and an abort ends it', async () => {
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`q${index}`, questions.team]));
  const items = kev.generate({ state, questions: many });
  await items.next();
  // Its place in the queue is still taken, so only three more fit.
  const others = await Promise.allSettled([1, 2, 3, 4].map(() => kev.decide({ state, questions })));
  expect(others.map(({ reason }) => reason?.code)).toEqual([undefined, undefined, undefined, 'busy']);
  await items.return();
  const aborted = kev.generate({ state, questions }, { signal: AbortSignal.abort() });
  await expect(aborted.next()).rejects.toMatchObject({ code: 'aborted' });
});

test('stream answers an endless source without running ahead', async () => {
  let read = 0;
  async function* states() {
    for (;;) yield read++ === 1 ? Symbol('not JSON') : state;
  }
  const outcomes = [];
  for await (const outcome of kev.stream(states(), questions)) if (outcomes.push(outcome) === 3) break;
  expect(outcomes.map(({ error }) => error?.code)).toEqual([undefined, 'invalid_request', undefined]);
  expect(Object.values(outcomes[2].answers).map((answer) => probabilitiesOf(answer))).toEqual(like(THREE));
  expect(read).toBeLessThanOrEqual(3 + 4);
  await expect(all(kev.stream([state], { q: { type: 'bool' } }))).rejects.toMatchObject({ code: 'invalid_request' });
});

test('answer types are inferred', async () => {
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --target es2022 --types node'.split(' ');
  const result = await runNode(['node_modules/typescript/bin/tsc', ...flags, 'test/api/call-shapes.types.ts']);
  expect(result).toMatchObject({ status: 0, stdout: '' });
});
