import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { adaptersNamed } from '../../dist/http/protocols/adapters.js';
import { FIXTURES } from '../support/fixtures.js';
import { send, serveHere, until } from '../support/http.js';
import { base64Noise } from '../support/noise.js';
import { plainTokenizer } from '../support/tokenizers.js';

let server: Awaited<ReturnType<typeof serveHere>>;
beforeAll(async () => {
  server = await serveHere({
    model: { overflow: 'truncate', maxTokens: 128 },
    protocols: adaptersNamed(['openai', 'seldon']),
  });
});
afterAll(() => server.close());

const ATTACHMENT = base64Noise(1_000_000);
const NOUL = { type: 'noul' };
const questions = { q: NOUL };
const tokensOf = (text) => plainTokenizer(join(FIXTURES, 'twins/tokenizer'))(text).length;
const post = (path, body) => send(server.url + path, { body });
const named = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, at) => make(at)));

test('a state is counted exactly up to the limit, and a longer one is read the same and marked', async () => {
  const start = ATTACHMENT.slice(0, 30_000);
  const [exact, over] = await Promise.all([start, ATTACHMENT].map((state) => server.post('', { state, questions })));
  expect(exact.json.usage.state_tokens).toBe(1 + tokensOf(start));
  expect(exact.json.usage).not.toHaveProperty('lower_bounds');
  expect(over.json.usage).toEqual({ ...exact.json.usage, state_tokens: 32_768, lower_bounds: ['state_tokens'] });
  expect(over.json.answers).toEqual(exact.json.answers);

  expect((await server.post('/tokens', { state: ATTACHMENT, questions })).json).toMatchObject({
    state_tokens: 32_768,
    fits: false,
    lower_bounds: ['state_tokens', 'input_tokens', 'longest_row'],
  });
});

test.each([
  ['instructions', { ...NOUL, instructions: ATTACHMENT }],
  ['option name', { type: 'choice', criteria: { [ATTACHMENT]: null } }],
  ['level', { type: 'score', criteria: ['low', { key: ATTACHMENT }] }],
])('a question with an attachment as its %s is refused as over the limit', async (_, q) => {
  const { json } = await server.post('', { state: '', questions: { q } });
  expect(json).toMatchObject({ code: 'branch_too_long', error: expect.stringContaining('is over 32,768 tokens') });
});

test('a huge id is answered, and the count of the output is marked', async () => {
  const { json } = await server.post('', { state: '', questions: { [ATTACHMENT]: NOUL } });
  expect(json.answers[ATTACHMENT].type).toBe('noul');
  expect(json.usage.lower_bounds).toEqual(['output_tokens']);
  expect(json.usage.output_tokens).toBeLessThan(6000);

  const reply = await post('/v1/decisions', { input: '', questions: [{ type: 'predicate', name: ATTACHMENT }] });
  expect(reply.json.usage.lower_bounds).toEqual(['output_tokens', 'total_tokens']);
});

test('what a reply would multiply is refused by name', async () => {
  let deep: unknown = Array(40_000).fill(1);
  for (let depth = 0; depth < 120; depth++) deep = [deep];
  const legend = { q: { type: 'score', probabilities: { 0: 1 }, legend: { 0: deep } } };
  const criteria = { ['ж'.repeat(30_000)]: null, b: null };
  const request = { state: '', questions: { q: { type: 'choice', criteria } } };
  const replies = await Promise.all([
    post('/aggregate', [{ jsonData: { answers: legend } }]),
    post('/predict', { strData: '', meta: { tags: named(10_001, (at) => [at, 1]) } }),
    server.post('/permute', { request, question: 'q', n_perm: 64 }),
    server.post('', { state: '', questions: named(2000, (at) => [at, {}]) }),
  ]);
  expect(replies.map(({ text }) => text)).toEqual(
    [
      'comes to over 8,000,000 characters',
      'meta.tags has 10,001 entries, over the limit of 10,000',
      'counted once for each run, are over the limit of 8 MiB',
      '2,000 questions, over the limit of 1,024',
    ].map((words) => expect.stringContaining(words)),
  );
});

test('the body of a client that has left is held, and counted, until its work has ended', async () => {
  const { encoder } = server.service.loaded.decider.model;
  const call = encoder.call.bind(encoder);
  let resume: () => void;
  const spy = vi.spyOn(encoder, 'call').mockImplementationOnce(async (...args) => {
    await new Promise<void>((resolve) => {
      resume = resolve;
    });
    return call(...args);
  });
  onTestFinished(() => spy.mockRestore());
  const levels = () => Promise.all(['kev_queued_requests', 'kev_held_body_bytes'].map(server.metric));

  const body = JSON.stringify({ state: ATTACHMENT, questions });
  const leaver = new AbortController();
  server.post('', body, { signal: leaver.signal }).catch(() => undefined);
  await until(() => resume !== undefined);
  leaver.abort();
  await until(() => server.logs.some(({ status }) => status === 499));
  expect(await levels()).toEqual([1, body.length]);

  resume();
  await expect(spy.mock.results[0].value).rejects.toMatchObject({ code: 'aborted' });
  await expect.poll(levels).toEqual([0, 0]);
});
