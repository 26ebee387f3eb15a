import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CASES, expectAnswers, holdModel, manyQuestions, send, serveHere, until } from '../../support/http.js';
import { flatten, QUESTIONS, serveAdapters, TEXTS, WIRES } from '../../support/protocols.js';
import { largestDifference } from '../../support/vectors.js';

let server: Awaited<ReturnType<typeof serveAdapters>>;
let keyed: typeof server;
beforeAll(async () => {
  server = await serveAdapters({ model: { maxQueue: 1, maxTokens: 200 } });
  keyed = await serveAdapters({ apiKey: 'sesame', model: { overflow: 'truncate', maxTokens: 200, dateFacts: true } });
});
afterAll(() => Promise.all([server.close(), keyed.close()]));

const key = { headers: { authorization: 'Bearer sesame' } };
const LONG = 'late parcel '.repeat(300);
const TOO_LONG = ' word'.repeat(70_000);
const wires = Object.entries(WIRES);

/** Each reply's probabilities, a list for each row. */
const PROBABILITIES = {
  v2: ({ outputs }) => {
    const tensors = outputs.filter(({ name }) => name.endsWith('.probabilities'));
    const rowOf = (row) => tensors.flatMap(({ data, shape: [, width] }) => data.slice(row * width, (row + 1) * width));
    return Array.from({ length: tensors[0].shape[0] }, (_, row) => rowOf(row));
  },
  tf: ({ predictions }) => predictions.map(flatten),
  seldon: ({ data }) => data.ndarray,
  clarifai: ({ outputs }) => outputs.map(({ data }) => data.concepts.map(({ value }) => value)),
  openllm: ({ responses }) => responses.map(flatten),
  openai: ({ answers }) => [
    answers.flatMap(
      ({ probability: yes, probabilities }) => probabilities?.map(({ probability }) => probability) ?? [1 - yes, yes],
    ),
  ],
};

describe.each(wires)('%s', (name, { path, body, message, isSingle }) => {
  test('gives the probabilities of /v1/systemone for the same rows', async () => {
    const [got, wanted] = [[], []];
    for (const texts of isSingle ? TEXTS.map((text) => [text]) : [TEXTS]) {
      got.push(...PROBABILITIES[name]((await server.call(path, body(texts))).json));
    }
    for (const text of TEXTS) wanted.push(flatten(await server.answers(text)));
    expect(largestDifference(wanted[0], wanted[1])).toBeGreaterThan(0.01);
    expect(largestDifference(got.flat(), wanted.flat())).toBeLessThan(1.5e-4);
  });

  test("reads dates as the server's flags say, and reports a cut state", async () => {
    const state = 'Sent 2024-01-01, due 2024-01-11.';
    const dated = await keyed.call(path, body([state]), key);
    const { answers } = (await keyed.post('', { state, questions: QUESTIONS }, key)).json;
    expect(largestDifference(PROBABILITIES[name](dated.json)[0], flatten(answers))).toBeLessThan(1.5e-4);
    expect(dated.text).not.toContain('truncated');
    const cut = await keyed.call(path, body(isSingle ? [LONG] : ['short', LONG]), key);
    expect(cut.headers['x-kev-truncated-rows']).toBe(isSingle ? '0' : '1');
    expect(cut.text).toContain('truncated');
  });

  test("scans a long state, and gives System One's evidence", async () => {
    const state = 'The parcel is very late. The box was left open. '.repeat(16);
    const { answers } = (await server.post('', { state, questions: QUESTIONS })).json;
    const { json, text } = await server.call(path, body([state]));
    expect(largestDifference(PROBABILITIES[name](json)[0], flatten(answers))).toBeLessThan(1.5e-4);
    expect(text).toContain(Object.values(answers).find(({ evidence }) => evidence).evidence.text);
  });

  test.each([
    ['no key', {}, 401, /API key/],
    ['a foreign Origin', { ...key.headers, origin: 'https://elsewhere.example' }, 403, /Origin/],
    ['a foreign Host', { ...key.headers, host: 'elsewhere.example' }, 403, /Host/],
  ])('refuses %s in its own shape', async (_, headers, status, words) => {
    const reply = await keyed.call(path, body(['a']), { headers });
    expect([reply.status, message(reply.json)]).toEqual([status, expect.stringMatching(words)]);
  });

  const latin1 = Buffer.from(JSON.stringify(body(['café'])), 'latin1');
  test.each([
    ['broken JSON', '{"a": ', 400, /invalid JSON/],
    ['a list', '[]', 400, /JSON object/],
    ['an empty object', '{}', 400, /missing|needs|must be/],
    ['bad UTF-8', latin1, 400, /UTF-8/],
    ['half a surrogate pair', body(['\ud83d']), 400, /surrogate/],
    ['a long state', body([TOO_LONG]), 400, /tokens.*KEV_TRUNCATE_STATES/],
    ['a large body', body(['x'.repeat(5e6)]), 413, /4 MiB/],
    ...(isSingle ? [] : [['129 rows', body(Array(129).fill('a')), 400, /129 rows.*128/]]),
    ...(isSingle ? [] : [['no rows', body([]), 400, /no rows/]]),
  ])('names %s', async (_, sent, status, words) => {
    const reply = await server.call(path, sent);
    expect([reply.status, message(reply.json)]).toEqual([status, expect.stringMatching(words)]);
    expect(reply.headers['content-type']).toBe('application/json');
  });

  test('waits in the same queue', async () => {
    const gate = holdModel(server);
    const first = server.post('', manyQuestions(1));
    await gate.reached();
    const { status, headers, json } = await server.call(path, body(['a']));
    expect([status, headers['retry-after'], message(json)]).toEqual([503, '1', expect.stringContaining('queue')]);
    gate.open();
    await first;
  });
});

test("rows get PyTorch's probabilities", async () => {
  for (const each of CASES.slice(0, 4)) {
    const { state, questions } = JSON.parse(each.request_text);
    const { json } = await keyed.call(
      '/v1/models/kev-latest:predict',
      { instances: [state], parameters: { questions } },
      key,
    );
    expectAnswers(json.predictions[0], each);
  }
});

test('128 rows take one place in the queue, and keep their order', async () => {
  const instances = Array.from({ length: 128 }, (_, row) => `Order ${row}`);
  const { predictions } = (await server.call(WIRES.tf.path, { instances })).json;
  for (const row of [0, 77, 127]) {
    expect(largestDifference(flatten(predictions[row]), flatten(await server.answers(instances[row])))).toBeLessThan(
      1.5e-4,
    );
  }
});

test('a row that does not fit is named before any row runs', async () => {
  const gate = holdModel(server);
  const { json } = await server.call(`${WIRES.tf.path}?overflow=refuse`, { instances: ['a', 'b', LONG, LONG] });
  expect(json.error).toMatch(/^in row 2, state is/);
  expect(gate.rowsRun).toBe(0);
});

test('the rows of a client that leaves are skipped', async () => {
  const [gate, leaving] = [holdModel(server), new AbortController()];
  const left = await server.metric('kev_http_requests_total{route="/v1/models/:name",status="499"}');
  const reply = server.call(WIRES.tf.path, { instances: Array(128).fill('a') }, { signal: leaving.signal });
  await gate.reached();
  leaving.abort();
  await expect(reply).rejects.toMatchObject({ name: 'AbortError' });
  await until(
    async () => (await server.metric('kev_http_requests_total{route="/v1/models/:name",status="499"}')) > left,
  );
  gate.open();
  await until(() => server.service.loaded.decider.queued === 0);
  expect(gate.rowsRun).toBeLessThan(32);
});

test('questions are limited in number, and in size over all rows', async () => {
  const refusal = async (rows, questions) =>
    (await server.call(WIRES.tf.path, { instances: Array(rows).fill('a'), parameters: { questions } })).json.error;
  expect(await refusal(1, manyQuestions(1025).questions)).toMatch(/1,025 questions/);
  expect(await refusal(128, { ['q'.repeat(70_000)]: { type: 'noul' } })).toMatch(/8 MiB/);
  expect(await refusal(1, { ['q'.repeat(70_000)]: { type: 'score', criteria: Array(255).fill(0) } })).toMatch(/8 MiB/);
});

test('long names of columns are limited over all rows', async () => {
  const inputs = { ['c'.repeat(70_000)]: Array(128).fill(1) };
  expect((await server.call(WIRES.tf.path, { inputs })).json.error).toMatch(/names of the columns.*8 MiB/);
});

test('only probes need no key', async () => {
  const statuses = (paths) => Promise.all(paths.map(async (path) => (await keyed.get(path)).status));
  const probes = ['/', '/v2/health/live', '/v2/health/ready', '/health/ping', '/api/v1.0/health/status'];
  const others = [
    '/v2',
    '/v2/models/triage',
    '/v2/models/triage/ready',
    '/v1/models/triage',
    '/metadata',
    '/v1/metadata',
  ];
  expect(await statuses(probes)).toEqual(probes.map(() => 200));
  expect(await statuses(others)).toEqual(others.map(() => 401));
});

test('a wrong method is refused in the shape of the protocol that owns the path', async () => {
  const replies = await Promise.all(['/v1/decisions', '/route', '/v1/systemone'].map((path) => server.get(path)));
  const words = 'Method Not Allowed';
  expect(replies.map(({ json }) => json)).toMatchObject([
    { error: { message: words } },
    { status: { info: words } },
    { detail: words },
  ]);
});

test('/ is the playground for browsers and JSON for others, and by default no adapter is on', async () => {
  const browser = { headers: { accept: 'text/html,application/xhtml+xml,*/*;q=0.8' } };
  expect((await server.get('/', browser)).text).toMatch(/^<!doctype html/i);
  expect((await server.get('/', { headers: { accept: '*/*' } })).json).toEqual({ status: 'alive' });
  const plain = await serveHere();
  onTestFinished(plain.close);
  for (const [, { path, body }] of wires)
    expect((await send(plain.url + path, { body: body(['a']) })).status).toBe(404);
});
