import { join } from 'node:path';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as schemas from '../../dist/http/protocols/system-one/schemas.js';
import { FIXTURES, readJsonLines } from '../support/fixtures.js';
import { CASES, CHOICE, expectAnswers, SHORT, serveHere, ZSTD } from '../support/http.js';

let server: Awaited<ReturnType<typeof serveHere>>;
beforeAll(async () => {
  server = await serveHere();
});
afterAll(() => server.close());

const noul = { q: { type: 'noul' } };

describe('/v1/systemone', () => {
  test.each(CASES)("gives PyTorch's probabilities for $name, together and separately", async (expected) => {
    for (const route of ['', '/separate']) {
      const { status, json } = await server.post(route, expected.request_text);
      expect(status).toBe(200);
      expect(Object.keys(json)).toEqual(['model', 'answers', 'usage', 'latency_ms']);
      expect(Object.keys(json.usage)).toEqual(['input_tokens', 'output_tokens']);
      schemas.response.parse(json);
      expectAnswers(json.answers, expected);
    }
  });

  test('echoes any model name, and names the real one in a header', async () => {
    const { json, headers } = await server.post('', { state: null, model: 'm\r\n', questions: noul, extra: 1 });
    expect(json.model).toBe('m\r\n');
    expect(headers).toMatchObject({ 'x-kev-model': 'qwen2_e8_L128_options32', 'x-kev-engine': 'portable' });
    expect(headers['server-timing']).toMatch(/^app;dur=\d+\.\d$/);
  });

  test('keeps the order of keys like "10", and takes __proto__ as any other', async () => {
    const body = '{"state": "", "questions": {"__proto__": {"type": "choice", "criteria": {"b": 1, "10": 1, "2": 1}}}}';
    expect((await server.post('', body)).text).toMatch(/"__proto__": .*\{"b": [\d.]+, "10": [\d.]+, "2": /);
  });

  test('echoes a request id, or makes one, on errors too', async () => {
    const id = 'x-typesafe-request-id';
    expect((await server.post('', '{', { headers: { [id]: 'mine' } })).headers[id]).toBe('mine');
    for (const path of ['/v1/models', '/nowhere', '/%zz'])
      expect((await server.get(path)).headers[id]).toMatch(/^[\da-f]{32}$/);
  });

  test.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
    ['identity', Buffer.from],
  ])('reads a body in %s', async (encoding, compress) => {
    const { json } = await server.post('', compress(SHORT.request_text), { headers: { 'content-encoding': encoding } });
    expectAnswers(json.answers, SHORT);
  });

  test('reads a body in zstd', async () => {
    const plain = await server.post('', { state: 'The parcel is nine days late.', questions: { reply: noul.q } });
    const packed = await server.post('', Buffer.from(ZSTD.request, 'base64'), {
      headers: { 'content-encoding': 'zstd' },
    });
    expect([packed.status, packed.json.answers]).toEqual([200, plain.json.answers]);
  });

  test('reads files as they are saved, and says when it guessed', async () => {
    const text = JSON.stringify({ state: 'Café', questions: noul });
    const clean = (await server.post('', text)).json.answers;
    for (const [bytes, assumed] of [
      [Buffer.from(`\uFEFF${text}\r\n`), undefined],
      [Buffer.from(`\uFEFF${text}`, 'utf16le'), undefined],
      [Buffer.from(text, 'latin1'), 'windows-1252'],
    ]) {
      const { json, headers } = await server.post('', bytes);
      expect([json.answers, headers['x-kev-assumed-encoding']]).toEqual([clean, assumed]);
    }
  });
});

test('/separate sums its passes, and counts the merged answers once', async () => {
  const [state, questions] = ['Late.', { a: { type: 'noul' }, b: { type: 'score', criteria: ['x', 'y'] } }];
  const usageOf = async (route, asked) => (await server.post(route, { state, questions: asked })).json.usage;
  const alone = await Promise.all(Object.entries(questions).map(([id, question]) => usageOf('', { [id]: question })));
  expect(await usageOf('/separate', questions)).toEqual({
    input_tokens: alone[0].input_tokens + alone[1].input_tokens,
    output_tokens: (await usageOf('', questions)).output_tokens,
  });
});

describe('/permute', () => {
  const request = JSON.parse(CHOICE.request_text);
  const { criteria } = request.questions.team;
  const names = Object.keys(criteria);
  const shuffles = readJsonLines(join(FIXTURES, 'http/shuffles.jsonl')).filter(({ orders }) => orders[0].length === 3);

  test.each(['0', '-42', '9007199254740993'])("asks in Python's orders for seed %s", async (seed) => {
    const { json } = await server.post(
      '/permute',
      `{"request": ${CHOICE.request_text}, "question": "team", "seed": ${seed}}`,
    );
    expect(Object.keys(schemas.permuteResponse.parse(json))).toEqual(['runs', 'argmax_stable', 'spread']);
    const orders = [[0, 1, 2], ...shuffles.find((line) => line.seed === seed).orders];
    expect(json.runs.map(({ order }) => order)).toEqual(orders.map((order) => order.map((index) => names[index])));
    for (const { order, probabilities, choice } of json.runs) {
      const team = {
        ...request.questions.team,
        criteria: Object.fromEntries(order.map((name) => [name, criteria[name]])),
      };
      expect((await server.post('', { ...request, questions: { team } })).json.answers.team).toMatchObject({
        probabilities,
        choice,
      });
    }
    const billing = json.runs.map((run) => run.probabilities.billing);
    expect(json.spread.billing).toBe(Math.max(...billing) - Math.min(...billing));
    expect(json.argmax_stable).toBe(json.runs.every((run) => run.choice === json.runs[0].choice));
  });

  test('runs only its question, even one with a single option', async () => {
    const questions = {
      long: { type: 'noul', instructions: 'a b '.repeat(9000) },
      one: { type: 'choice', criteria: { a: null } },
    };
    const { json } = await server.post('/permute', { request: { state: '', questions }, question: 'one', n_perm: 2 });
    expect(json).toMatchObject({ runs: [{ choice: 'a' }, { choice: 'a' }], argmax_stable: true, spread: { a: 0 } });
  });

  test.each([
    [{ request, question: 'absent' }, expect.stringMatching(/"absent" is not in the request/)],
    [{ request: { state: '', questions: noul }, question: 'q' }, expect.stringMatching(/is a noul question/)],
    [{ request }, [{ type: 'missing', loc: ['body', 'question'], msg: 'Field required' }]],
    [{ request: { questions: noul }, question: 'q' }, [expect.objectContaining({ loc: ['body', 'request', 'state'] })]],
    [{ request, question: 'team', seed: 0.5 }, [expect.objectContaining({ loc: ['body', 'seed'] })]],
    [[], [expect.objectContaining({ loc: ['body'] })]],
  ])('refuses bad body %#', async (body, detail) => {
    expect(await server.post('/permute', body)).toMatchObject({ status: 422, json: { detail } });
  });
});

describe('errors', () => {
  test.each([
    [{ questions: noul }, 'missing', ['state']],
    [{ state: '' }, 'missing', ['questions']],
    [{ state: '', questions: {} }, 'value_error', ['questions']],
    [{ state: '', questions: { q: { type: 'box' } } }, 'value_error', ['questions', 'q', 'type']],
    ['{"state": }', 'json_invalid', [10]],
    ['', 'json_invalid', [0]],
  ])('lists the fault in %j', async (body, type, path) => {
    const { status, json } = await server.post('', body);
    expect([status, json.detail]).toEqual([422, [{ type, loc: ['body', ...path], msg: expect.any(String) }]]);
    schemas.errorBody.parse(json);
  });

  test.each(['text/plain', 'multipart/form-data; boundary=x', 'not a type'])(
    'refuses the content type %s',
    async (type) => {
      const { status, json } = await server.post('', SHORT.request_text, { headers: { 'content-type': type } });
      expect([status, json.detail[0].loc]).toEqual([422, ['body']]);
      expect(json.error).toContain('Content-Type: application/json');
    },
  );

  test("refuses a long state in Kev's words", async () => {
    const { status, json } = await server.post('', { state: ' word'.repeat(70_000), questions: noul });
    expect(status).toBe(422);
    expect(json.detail).toMatch(
      /^state is [\d,]+ tokens, over the [\d,]+-token limit \(the <state> token included\).*KEV_TRUNCATE_STATES=1/,
    );
  });

  test('takes a temperature in the URL, and refuses a bad one', async () => {
    const request = { state: 'The parcel is late.', questions: noul };
    const logitWith = async (query) => {
      const [{ noul: yes }] = Object.values((await server.post(query, request)).json.answers);
      return Math.log(yes / (1 - yes));
    };
    const raw = await logitWith('?temperature=1');
    expect(Math.abs(raw)).toBeGreaterThan(0.05);
    expect(await logitWith('?temperature=4')).toBeCloseTo(raw / 4, 2);
    expect((await server.post('?temperature=hot', request)).json.code).toBe('invalid_option');
  });

  test('tells a wrong route from a wrong method', async () => {
    expect(await server.get('/v1/nowhere')).toMatchObject({ status: 404, json: { detail: 'Not Found' } });
    for (const method of ['GET', 'PUT', 'OPTIONS', 'PROPFIND']) {
      const refusal = { status: 405, headers: { allow: 'POST' }, json: { detail: 'Method Not Allowed' } };
      expect(await server.get('/v1/systemone?x=1', { method })).toMatchObject(refusal);
    }
  });
});

test('/v1/models lists both default names', async () => {
  const { models } = schemas.models.parse((await server.get('/v1/models')).json);
  expect(models.map(({ name }) => name)).toEqual(['kev-latest', 'jev-latest']);
  expect(models[0]).toMatchObject({ max_state_tokens: 65_536, truncate_states: false, run: 'qwen2_e8_L128_options32' });
});

test('/tokens counts what a decision reports', async () => {
  const count = schemas.tokenCount.parse((await server.post('/tokens', SHORT.request_text)).json);
  expect(count).toMatchObject({
    fits: true,
    input_tokens: (await server.post('', SHORT.request_text)).json.usage.input_tokens,
  });
});

test('/metrics counts by route, never by URL', async () => {
  const name = 'kev_http_requests_total{route="/v1/systemone",status="200"}';
  const before = await server.metric(name);
  await Promise.all([server.post('?secret', SHORT.request_text), server.get('/secret')]);
  expect(await server.metric(name)).toBe(before + 1);
  expect((await server.get('/metrics')).text).not.toContain('secret');
  expect(await server.metric('kev_ready')).toBe(1);
});

test('/openapi.json has only routes that exist, and references that resolve', async () => {
  const { json, text } = await server.get('/openapi.json');
  expect(Object.keys(json.paths)).toEqual(expect.arrayContaining(['/v1/systemone/permute', '/v1/models', '/readyz']));
  for (const [path, item] of Object.entries(json.paths)) {
    expect((await server.get(path, { body: item.post && '{}' })).status).toBe(item.post ? 422 : 200);
  }
  const references = [...text.matchAll(/"\$ref":"([^"]*)"/g)];
  expect(references).not.toEqual([]);
  for (const [, name] of references) {
    expect(json.components.schemas).toHaveProperty(name.replace('#/components/schemas/', ''));
  }
});
