import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { KevError } from '../../dist/core/errors.js';
import {
  CASES,
  CHOICE,
  expectAnswers,
  holdModel,
  manyQuestions,
  rawConnection,
  SHORT,
  serveHere,
  until,
  ZSTD,
} from '../support/http.js';

const MAX_QUEUE = 200;
const MIB = 2 ** 20;
const workers = [];
let server: Awaited<ReturnType<typeof serveHere>>;
beforeAll(async () => {
  process.on('worker', (worker) => workers.push(worker));
  server = await serveHere({ model: { maxQueue: MAX_QUEUE } });
});
afterAll(() => server.close());

// Whatever a test did, nothing stays held, and the next request is answered.
afterEach(async () => {
  await until(() => queued() === 0 && server.service.budget.heldBytes === 0);
  expectAnswers((await server.post('', SHORT.request_text)).json.answers, SHORT);
});

const queued = () => server.service.loaded.decider.queued;
const withState = (state) => manyQuestions(1, state);
const head = (length) => `POST /v1/systemone HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${length}\r\n\r\n`;

test('300 requests at once each get their own answer, or 503 with Retry-After', async () => {
  const gate = holdModel(server);
  let refused = 0;
  const replies = Array.from({ length: 300 }, async (_, n) => {
    const expected = CASES[n % 4];
    const { status, json, headers } = await server.post('', expected.request_text.replace('{', `{"model": "m${n}", `));
    if (status !== 200) {
      refused++;
      return expect([status, headers['retry-after'], json.code]).toEqual([503, '1', 'busy']);
    }
    expect(json.model).toBe(`m${n}`);
    expectAnswers(json.answers, expected);
  });
  await until(() => refused === 300 - MAX_QUEUE);
  gate.open();
  await Promise.all(replies);
  expect(refused).toBe(300 - MAX_QUEUE);
});

test('the work of 50 clients that leave is skipped, and their running neighbour is answered', async () => {
  const gate = holdModel(server);
  const neighbour = server.post('', SHORT.request_text);
  await gate.reached();
  const leavers = Array.from({ length: 50 }, () => new AbortController());
  for (const { signal } of leavers) server.post('', CHOICE.request_text, { signal }).catch(() => undefined);
  await until(() => queued() === 51);
  for (const leaver of leavers) leaver.abort();
  await until(() => queued() === 1);
  gate.open();
  expectAnswers((await neighbour).json.answers, SHORT);
  expect(gate.rowsRun).toBe(1);
  expect(await server.metric('kev_http_requests_total{route="/v1/systemone",status="499"}')).toBe(50);
});

test('pipelined requests are dropped with their connection', async () => {
  const gate = holdModel(server);
  const { socket } = rawConnection(server.url, (head(SHORT.request_text.length) + SHORT.request_text).repeat(5));
  await until(() => queued() === 5);
  socket.destroy();
  await until(() => queued() === 0);
  gate.open();
});

test.each([
  ['', 600],
  ['/separate', 100],
])('a short request is not starved behind one to %j of %i questions', async (route, count) => {
  const gate = holdModel(server);
  const long = server.post(route, manyQuestions(count));
  await gate.reached();
  const short = server.post('', SHORT.request_text);
  await until(() => queued() === 2);
  for (let passes = 0; passes < 5; passes++) await gate.step();
  expectAnswers((await short).json.answers, SHORT);
  expect(gate.rowsRun).toBeLessThan(count / 2);
  gate.open();
  expect(Object.keys((await long).json.answers)).toHaveLength(count);
});

test('a failed prediction is a clear 500', async () => {
  const { runner } = server.service.loaded.decider.model;
  vi.spyOn(runner, 'run').mockRejectedValueOnce(new KevError('prediction_failed', 'the engine failed; try again'));
  const refusal = { status: 500, json: { code: 'prediction_failed', detail: 'the engine failed; try again' } };
  expect(await server.post('', SHORT.request_text)).toMatchObject(refusal);
  expect(server.logs.at(-1)).toMatchObject({ level: 'error', error: 'the engine failed; try again' });
});

test.each([
  ['engine', /^(?!encode|count|decompress)/],
  ['tokenizer', /encode/],
  ['decoding', /decompress/],
])('a request whose %s worker dies gets a clear 500, and the next one works', async (name, fatalCall) => {
  for (const worker of workers) {
    const post = worker.postMessage.bind(worker);
    vi.spyOn(worker, 'postMessage').mockImplementation((call) =>
      fatalCall.test(call.method) ? worker.terminate() : post(call),
    );
  }
  const ask = () => server.post('', gzipSync(SHORT.request_text), { headers: { 'content-encoding': 'gzip' } });
  const { status, json } = await ask();
  vi.restoreAllMocks();
  expect([status, json.detail]).toEqual([500, expect.stringContaining(`the ${name} worker stopped`)]);
  expectAnswers((await ask()).json.answers, SHORT);
});

test.each([
  ['50,000 underscores', '_'.repeat(50_000), /tokens, over the/],
  ['1 MB of one letter', 'a'.repeat(MIB), /unbroken run.*limit of 65,536/],
])('a state of %s is refused', async (_, state, words) => {
  const [reply, health] = await Promise.all([
    server.post('?overflow=refuse', withState(state)),
    server.get('/healthz'),
  ]);
  expect([reply.status, reply.json.detail, health.status]).toEqual([422, expect.stringMatching(words), 200]);
});

test('/healthz answers while a long state is tokenized', async () => {
  const leaver = new AbortController();
  server.post('', withState('late parcel '.repeat(300_000)), { signal: leaver.signal }).catch(() => undefined);
  await until(() => queued() === 1);
  expect((await server.get('/healthz')).status).toBe(200);
  expect(queued()).toBe(1);
  leaver.abort();
});

describe('limits are named', () => {
  const permuting = (count) => ({ request: JSON.parse(CHOICE.request_text), question: 'team', n_perm: count });
  const packed = (encoding) => ({ 'content-encoding': encoding });
  const big = JSON.stringify(withState('a '.repeat(3 * MIB)));

  test.each([
    ['an oversized body', '', big, {}, 413, /4 MiB/],
    ['an oversized chunked body', '', big, { 'transfer-encoding': 'chunked' }, 413, /4 MiB/],
    ['a gzip bomb', '', gzipSync(Buffer.alloc(64 * MIB)), packed('gzip'), 413, /decompresses to over the 4 MiB/],
    ['a zstd bomb', '', Buffer.from(ZSTD.bomb, 'base64'), packed('zstd'), 413, /decompresses to over the 4 MiB/],
    ['false gzip', '', SHORT.request_text, packed('gzip'), 400, /not whole gzip/],
    ['an unknown encoding', '', SHORT.request_text, packed('lz4'), 415, /"lz4" is not supported/],
    ['deep JSON', '', `{"state": ${'['.repeat(20_000)}${']'.repeat(20_000)}}`, {}, 422, /128 levels/],
    ['deep JSON to permute', '/permute', '['.repeat(20_000), {}, 422, /128 levels/],
    ['10,000 questions', '', manyQuestions(10_000), {}, 422, /10,000 questions, over the limit of 1,024/],
    ['10,000 separate questions', '/separate', manyQuestions(10_000), {}, 422, /limit of 1,024/],
    [
      '1,025 questions in escapes',
      '',
      JSON.stringify(manyQuestions(1025)).replaceAll('"type"', '"\\u0074ype"'),
      {},
      422,
      /limit of 1,024/,
    ],
    ['n_perm of 0', '/permute', permuting(0), {}, 422, /n_perm .* 1 to the limit of 64/],
    ['n_perm of a million', '/permute', permuting(1e6), {}, 422, /n_perm .* 1 to the limit of 64/],
    ['huge headers', '', '', { cookie: 'a'.repeat(20_000) }, 431, /16 KiB/],
  ])('%s', async (_, route, body, headers, status, words) => {
    expect(await server.post(route, body, { headers })).toMatchObject({
      status,
      json: { error: expect.stringMatching(words) },
    });
  });

  test('a stalled upload, stalled headers, and bytes that are not HTTP', async () => {
    const sent = [`${head(100)}{"state"`, 'POST /v1/systemone HTTP/1.1\r\nHo', 'hello\r\n\r\n'];
    const [upload, headers, other] = await Promise.all(sent.map((bytes) => rawConnection(server.url, bytes).reply));
    expect(upload).toMatch(/^HTTP\/1.1 408 .*sent nothing for 5 s/s);
    expect(headers).toMatch(/^HTTP\/1.1 408 .*limit of 10 s/s);
    expect(other).toMatch(/^HTTP\/1.1 400 .*x-typesafe-request-id/s);
  });
});

test('waiting bodies are bounded in bytes, and large ones leave room for small ones', async () => {
  const gate = holdModel(server);
  onTestFinished(gate.open);
  const padded = gzipSync(SHORT.request_text.replace('{', `{"ignored": "${'x'.repeat(3.9 * MIB)}", `));
  let refused = 0;
  const large = Array.from({ length: 20 }, async () => {
    const { status, json } = await server.post('', padded, { headers: { 'content-encoding': 'gzip' } });
    if (status === 200) return;
    expect([status, json.error]).toEqual([503, expect.stringContaining('48 MiB')]);
    refused++;
  });
  await until(() => refused === 8);
  const small = server.post('', SHORT.request_text);
  await until(() => queued() === 13);
  gate.open();
  await Promise.all(large);
  expect((await small).status).toBe(200);
});
