import { afterAll, beforeAll, expect, test } from 'vitest';
import { flatten, serveAdapters, TEXTS } from '../../support/protocols.js';
import { largestDifference } from '../../support/vectors.js';

let server: Awaited<ReturnType<typeof serveAdapters>>;
beforeAll(async () => {
  server = await serveAdapters();
});
afterAll(() => server.close());

const [TEXT] = TEXTS;
const NAMES = ['team.billing', 'team.tech', 'urgent.false', 'urgent.true', 'mood.0', 'mood.1', 'mood.2'];
const configured = (kev, message = { strData: TEXT }) => ({ meta: { tags: { kev } }, ...message });

/** As Seldon's executor calls a node: JSON, with the request's id in a header. */
async function call(path, message) {
  const { status, json } = await server.call(path, message, { headers: { 'seldon-puid': 'p1' } });
  expect(status, JSON.stringify(json)).toBe(200);
  return json;
}

/** A router whose two children answer at different temperatures, under a combiner. */
async function graph(message, routing) {
  const [[route]] = (await call('/route', configured(routing, message))).data.ndarray;
  if (route === -2) return { route, reply: message };
  const children = [{ temperature: 0.5 }, { temperature: 4 }].filter((_, index) => route === -1 || route === index);
  const replies = await Promise.all(children.map((child) => call('/predict', configured(child, message))));
  return { route, replies, reply: await call('/aggregate', replies) };
}

test('a router sends each message to the child of its chosen option', async () => {
  const routes = new Set();
  for (const criteria of [
    { billing: null, tech: null },
    { tech: null, billing: null },
  ]) {
    const questions = { team: { type: 'choice', criteria } };
    for (const strData of TEXTS) {
      const { route, replies, reply } = await graph({ strData }, { questions: JSON.stringify(questions) });
      expect(Object.keys(criteria)[route]).toBe((await server.answers(strData, questions)).team.choice);
      expect(largestDifference(flatten(reply.jsonData.answers), flatten(replies[0].jsonData.answers))).toBeLessThan(
        1e-9,
      );
      routes.add(route);
    }
  }
  expect([...routes].sort()).toEqual([0, 1]);
});

test.each([{ strData: TEXT }, { data: { ndarray: [[TEXT], [TEXTS[1]]] } }])(
  'an unsure router sends %j to both children, and the combiner gives their mean',
  async (message) => {
    const { route, replies, reply } = await graph(message, { set: 'wary' });
    const values = ({ data, jsonData }) => data?.ndarray.flat() ?? flatten(jsonData.answers);
    const [sharp, flat] = replies.map(values);
    expect([route, reply.meta.puid, reply.meta.tags.kev]).toEqual([-1, 'p1', { temperature: 4 }]);
    expect(largestDifference(sharp, flat)).toBeGreaterThan(0.01);
    expect(
      largestDifference(
        values(reply),
        sharp.map((each, at) => (each + flat[at]) / 2),
      ),
    ).toBeLessThan(1e-4);
  },
);

test('with no fallback, an unsure router picks no child', async () => {
  expect((await graph({ strData: TEXT }, { min_confidence: 1 })).route).toBe(-2);
});

test('rows that disagree on a route are refused', async () => {
  const confidences = await Promise.all(
    TEXTS.slice(0, 2).map(async (text) => (await server.answers(text)).team.confidence),
  );
  const message = configured(
    { min_confidence: (confidences[0] + confidences[1]) / 2 },
    { data: { ndarray: TEXTS.slice(0, 2) } },
  );
  expect((await server.call('/route', message)).json.status.info).toMatch(/row 0 takes route .* row 1 takes/);
});

test('the combiner matches by name, and works out choices, scores and confidence again', async () => {
  const child = (team, mood) => ({
    jsonData: {
      answers: {
        team: { type: 'choice', probabilities: team },
        mood: { type: 'score', probabilities: mood, legend: { 0: 'calm', 1: 'angry' } },
      },
    },
  });
  const seldonMessages = [child({ a: 0.6, b: 0.4 }, { 0: 0.9, 1: 0.1 }), child({ b: 1, a: 0 }, { 1: 0.3, 0: 0.7 })];
  expect((await call('/aggregate', { seldonMessages })).jsonData.answers).toEqual({
    team: { type: 'choice', choice: 'b', confidence: 0.4, probabilities: { a: 0.3, b: 0.7 } },
    mood: {
      type: 'score',
      score: 0.2,
      confidence: 0.6,
      probabilities: { 0: 0.8, 1: 0.2 },
      legend: { 0: 'calm', 1: 'angry' },
    },
  });
  const tables = [
    { data: { names: ['a', 'b'], tensor: { shape: [1, 2], values: [0.1, 0.9] } } },
    { data: { names: ['b', 'a'], ndarray: [[0.8, 0.2]] } },
  ];
  expect((await call('/aggregate', tables)).data).toEqual({
    names: ['a', 'b'],
    tensor: { shape: [1, 2], values: [0.15, 0.85] },
  });
});

test("a combiner keeps every child's cautions", async () => {
  const child = (review, tags) => ({
    meta: { tags },
    jsonData: { answers: { q: { type: 'noul', noul: 0.5, review } } },
  });
  const { meta, jsonData } = await call('/aggregate', [
    child(false, { kev_review_rows: [1], kev_warnings: ['a'] }),
    child(true, { kev_review_rows: [0, 1], kev_truncated_rows: [0] }),
    child(undefined, { kev_warnings: ['b'] }),
  ]);
  expect(jsonData.answers.q.review).toBe(true);
  expect(meta.tags).toEqual({ kev_review_rows: [1, 0], kev_truncated_rows: [0], kev_warnings: ['a', 'b'] });
});

test.each([
  ['{"data": {"names": ["text"], "ndarray": [["Refund"]]}}', '{"text": "Refund"}'],
  ['{"data": {"names": ["b", "1"], "ndarray": [3.0, "x"]}}', '{"b": 3, "1": "x"}'],
  ['{"data": {"ndarray": ["Refund"]}}', '"Refund"'],
  ['{"data": {"ndarray": [[1.5, 3.0]]}, "meta": {"tags": {"kev": {"set": "orders"}}}}', '{"price": 1.5, "count": 3}'],
  [`json=${encodeURIComponent('{"data": {"ndarray": [["a+b é"]]}}').replaceAll('%20', '+')}`, '"a+b é"'],
  ['json={"data": {"ndarray": [["50% & more"]]}}', '"50% & more"'],
])('%s is the state %s', async (body, json) => {
  const { data } = await call('/api/v1.0/predictions', body);
  expect(data.names).toEqual(NAMES);
  expect(largestDifference(data.ndarray.flat(), flatten(await server.answers({ json })))).toBeLessThan(1.5e-4);
});

test('a reply keeps the id, tags and metrics that came in, and has no key that Seldon does not know', async () => {
  const metric = { type: 'GAUGE', key: 'mine', value: 2 };
  const meta = { puid: 'mine', tags: { batch_index: 3 }, routing: { r: 1 }, metrics: [metric], other: 1 };
  const reply = await call('/seldon/shop/triage/api/v1.0/predictions', { meta, other: 1, binData: btoa(TEXT) });
  expect(reply).toEqual({
    meta: {
      puid: 'mine',
      tags: { batch_index: 3, kev_set: 'triage' },
      routing: { r: 1 },
      metrics: expect.arrayContaining([metric, { type: 'COUNTER', key: 'kev_rows', value: 1 }]),
    },
    jsonData: { answers: await server.answers(TEXT) },
  });
});

test.each(['/transform-input', '/transform-output'])('%s passes the payload on as it was spelt', async (path) => {
  const { text, json } = await server.call(path, '{"jsonData": {"b": 3.0, "1": 2}}');
  expect(text).toContain('"jsonData": {"b": 3.0, "1": 2}');
  expect(json.meta.tags.kev_answers).toEqual(await server.answers({ json: '{"b": 3, "1": 2}' }));
});

const table = (names, row) => ({ data: { names, ndarray: [row] } });
test.each([
  ['/predict', { binData: '/9j/4A==' }, /binData is not valid UTF-8/],
  ['/predict', { binData: 'a?' }, /not base64/],
  ['/predict', 'json=%7B%22strData%22%3A%22%E9%22%7D', /not valid UTF-8/],
  ['/predict', { strData: 'a', jsonData: 'b' }, /exactly one/],
  ['/predict', { data: { tftensor: {} } }, /tftensor/],
  ['/predict', { data: { tensor: { shape: [2, 2], values: [1, 2, 3] } } }, /shape \[2,2\] but 3 values/],
  ['/predict', table(['a', 'b'], [1]), /2 names but 1 values in row 0/],
  ['/aggregate', [], /empty/],
  ['/aggregate', [table(['a'], [1]), table(['b'], [1])], /\[1\].data differs .* names/],
  ['/aggregate', [table([], [1]), table([], [1, 2])], /differs .* shape/],
  ['/aggregate', [table([], [1]), { strData: 'a' }], /differs .* payload/],
  ['/aggregate', [table([], ['a'])], /lacks a number/],
  ['/send-feedback', { reward: 'good' }, /reward must be a number/],
])('%s refuses %j', async (path, body, words) => {
  const { status, json } = await server.call(path, body);
  const info = expect.stringMatching(words);
  expect([status, json]).toEqual([400, { status: { status: 1, code: -1, info, reason: 'MICROSERVICE_BAD_DATA' } }]);
});

test('answers its probes, and describes the set', async () => {
  expect((await server.get('/api/v1.0/health/ping')).text).toBe('pong');
  expect((await server.get('/seldon/orders/api/v1.0/metadata')).json).toMatchObject({
    name: 'orders',
    inputs: [{ schema: { names: ['price', 'count'] } }],
    outputs: [{ schema: { names: NAMES } }],
  });
});
