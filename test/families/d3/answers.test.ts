// d3's twin on the portable engine, against transformers' own Qwen3.5.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Kev } from '../../../dist/index.js';
import { failure } from '../../store/hub-support.js';
import { D3_CASES, D3_DIR, distanceFrom, EDGES, expectReference, requestOf } from '../../support/d3.js';

const ask = (question, state = 'Hello') => ({ state, questions: { q: question } });
const levels = (count) => ({ type: 'score', criteria: Array.from({ length: count }, (_, level) => `level ${level}`) });
const phases = [];

let kev: Kev;
beforeAll(async () => {
  kev = await Kev.load({ modelDir: D3_DIR, engine: 'portable', onProgress: ({ phase }) => phases.push(phase) });
});
afterAll(() => kev.close());

it('loads a bucket when a request first needs it', async () => {
  expect(kev.info).toEqual({
    served_by: { model: 'd3-tiny', engine: 'portable', units: 'cpu', graph: 'faithful', precision: 'fp32' },
    max_tokens: 1536,
    max_options: 255,
    temperature: 1.25,
  });
  expect(phases).toEqual(['reading', 'ready']);
  await kev.decide(requestOf('ticket'));
  expect(phases).toEqual(['reading', 'ready', 'loading', 'ready']);
});

it.each(EDGES)('a row of %i tokens runs on %s, and its attention is not causal', async (tokens, pass) => {
  const name = `row-${tokens}`;
  const result = await kev.decide(requestOf(name));
  expect(result).toMatchObject({ usage: { input_tokens: tokens }, served_by: { passes: [pass] } });
  expectReference(result, name);
  expect(distanceFrom(result, name, 'causal')).toBeGreaterThan(0.01);
});

it.each(Object.keys(D3_CASES).filter((name) => !/^row-|too-long/.test(name)))('%s matches', async (name) => {
  expectReference(await kev.decide(requestOf(name)), name);
});

it('each question of a request takes its own smallest bucket', async () => {
  expect((await kev.decide(requestOf('two-buckets'))).served_by.passes).toEqual(['d3_E256', 'd3_E640', 'd3_E256']);
});

it.each(['row-1537', 'too-long'])('%s is refused, or cut when that is allowed', async (name) => {
  await expect(kev.decide(requestOf(name), { overflow: 'refuse' })).rejects.toMatchObject({ code: 'state_too_long' });
  const result = await kev.decide(requestOf(name), { overflow: 'truncate' });
  expectReference(result, name);
  expect(result.truncated).toBe(true);
  expect(result.usage.state_tokens_used).toBeLessThan(result.usage.state_tokens);
});

it('a cap on tokens cuts the state to a smaller bucket', async () => {
  const result = await kev.decide(requestOf('row-641'), { overflow: 'truncate', maxTokens: 256 });
  expect(result).toMatchObject({ truncated: true, served_by: { passes: ['d3_E256'] } });
});

it('a scan reads the end of a state, which a cut does not', async () => {
  const { state: start, questions } = JSON.parse(requestOf('row-257'));
  const states = ['Please send my money back.', '{"b": [1, null]} मेरा पैसा'].map((end) => `${start} ${start}. ${end}`);
  const answersWith = (overflow) =>
    Promise.all(
      states.map(async (state) => (await kev.decide({ state, questions }, { overflow, maxTokens: 256 })).answers.q0),
    );
  const [cut, scanned] = [await answersWith('truncate'), await answersWith('scan')];
  expect(cut[1]).toEqual(cut[0]);
  expect(scanned[1].probabilities).not.toEqual(scanned[0].probabilities);
  const { text, start: from, end } = scanned[0].evidence;
  expect(text).toBe(states[0].slice(from, end));
});

it("a scan takes a state that is over the model's window, and leaves one that fits alone", async () => {
  const { answers, truncated, served_by } = await kev.decide(requestOf('row-1537'), { overflow: 'scan' });
  expect([truncated, answers.q0.review]).toEqual([undefined, undefined]);
  expect(served_by.passes.length).toBeGreaterThan(1);
  const request = requestOf('ticket');
  expect(await kev.decide(request, { overflow: 'scan' })).toEqual(await kev.decide(request));
});

it('counts the tokens of rows, and of a huge state only the first', async () => {
  for (const tokens of [1536, 1537]) {
    const count = { longest_row: tokens, input_tokens: tokens, fits: tokens === 1536 };
    expect(await kev.countTokens(requestOf(`row-${tokens}`))).toMatchObject(count);
  }
  const huge = await kev.countTokens(ask(levels(2), 'so many words '.repeat(250_000)));
  expect(huge).toMatchObject({
    state_tokens: 32_768,
    fits: false,
    lower_bounds: expect.arrayContaining(['state_tokens']),
  });
});

it.each([
  [levels(11), 'too_many_options', /"q" has 11 levels, but d3 takes 2 to 10/],
  [levels(1), 'invalid_request', /questions.q.criteria has one level/],
  [{ type: 'score', criteria: ['low', ''] }, 'invalid_request', /empty level/],
  [{ type: 'score', criteria: ['1', 'high', 1] }, 'invalid_request', /the level "1" twice/],
  [{ type: 'choice', criteria: { '': 'none', a: null } }, 'invalid_request', /option with no name/],
  [{ type: 'noul', criteria: { yes: 'It is' } }, 'invalid_request', /has "yes", but d3 takes only "true" and "false"/],
  [{ type: 'noul', instructions: 'Is it so? '.repeat(600) }, 'branch_too_long', /shorten its instructions/],
])('refuses question %#', async (question, code, words) => {
  await expect(kev.decide(ask(question), { overflow: 'truncate' })).rejects.toMatchObject(failure(code, words));
  expect((await kev.countTokens(ask(question))).fits).toBe(false);
});

it('refuses a number that Python would read as infinite', async () => {
  const request = '{"state": {"a": 1e999}, "questions": {"q": {"type": "noul"}}}';
  await expect(kev.decide(request)).rejects.toMatchObject(
    failure('invalid_request', /^state holds the number "1e999"/),
  );
});
