import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Access, isLoopback } from '../../dist/http/access.js';
import { SHORT, serveHere } from '../support/http.js';

const key = { authorization: 'Bearer sesame' };

/** All that a further protocol has to write. */
const echo = {
  name: 'echo',
  prefixes: ['/echo'],
  keySchemes: ['Key'],
  errorReply: ({ status, message }) => ({ type: 'text/plain', body: `E${status} ${message}` }),
  routes: [
    {
      method: 'POST',
      path: '/echo/:name',
      handle: async (exchange) => ({
        type: 'text/plain',
        body: `${exchange.params.name} ${(await exchange.body()).toString('hex')}`,
      }),
    },
  ],
};

let server: Awaited<ReturnType<typeof serveHere>>;
beforeAll(async () => {
  const allowOrigins = ['https://App.example:443/', 'app://main'];
  server = await serveHere({ apiKey: 'sesame', allowOrigins, allowHosts: ['Kev.example'], protocols: [echo] });
});
afterAll(() => server.close());

const ask = (headers) => server.post('', SHORT.request_text, { headers: { ...key, ...headers } });

test.each(['', 'Bearer', 'Bearer sesam', 'Bearer sesame2', 'sesame', 'Key sesame'])(
  'refuses the key %j',
  async (authorization) => {
    const refusal = { status: 401, headers: { 'www-authenticate': 'Bearer' }, json: { detail: expect.any(String) } };
    expect(await ask({ authorization })).toMatchObject(refusal);
  },
);

test('the key guards the API however its path is spelt, and not the probes or the page', async () => {
  for (const path of ['/v1/models', '/%761/models', '//v1/models/', '/v1/nowhere'])
    expect((await server.get(path)).status).toBe(401);
  for (const path of ['/', '/healthz', '/readyz', '/metrics', '/openapi.json'])
    expect((await server.get(path)).status).toBe(200);
});

test.each([
  ['localhost:1', 200],
  ['127.0.0.1', 200],
  ['[::1]:8008', 200],
  ['KEV.example.:443', 200],
  ['evil.example', 403],
  ['localhost.evil.example', 403],
  ['127.0.0.1.evil.example', 403],
  ['evil.example@localhost', 403],
])('the Host %s gets %i', async (host, status) => {
  expect((await ask({ host })).status).toBe(status);
  expect((await server.get('/', { headers: { host } })).status).toBe(status);
});

test.each(['https://evil.example', 'null', 'http://127.0.0.1:1', 'http://app.example', 'app://other'])(
  'refuses the Origin %s',
  async (origin) => {
    for (const reply of [
      await ask({ origin }),
      await server.get('/v1/systemone', { method: 'OPTIONS', headers: { origin } }),
    ]) {
      expect([reply.status, reply.headers['access-control-allow-origin']]).toEqual([403, undefined]);
      expect(reply.json.detail).toContain('--allow-origin');
    }
  },
);

test('admits its own Origin', async () => {
  expect((await ask({ origin: server.url })).status).toBe(200);
});

test.each(['https://app.example', 'app://main'])('admits the listed Origin %s, with CORS', async (origin) => {
  const allowed = { 'access-control-allow-origin': origin };
  const headers = {
    origin,
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'authorization',
  };
  expect(await server.get('/v1/systemone', { method: 'OPTIONS', headers })).toMatchObject({
    status: 204,
    headers: { ...allowed, 'access-control-allow-headers': 'authorization' },
  });
  expect(await ask({ origin })).toMatchObject({ status: 200, headers: allowed });
  expect(await ask({ origin, authorization: '' })).toMatchObject({ status: 401, headers: allowed });
});

test('only a loopback bind checks the Host', () => {
  expect(['127.0.0.9', '::1', '::ffff:127.0.0.1', '0.0.0.0', '::', '10.0.0.1'].map(isLoopback)).toEqual([
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
  const access = new Access({}, false);
  expect(access.checkSender({ host: 'any.example', origin: 'http://any.example' })).toBeUndefined();
  expect(() => access.checkSender({ host: 'any.example', origin: 'http://evil.example' })).toThrow('Origin');
});

test('a further protocol shares the body reader, the checks and the metrics, and words its own errors', async () => {
  const call = async (headers, body = Buffer.of(0, 255), path = '/echo/a') =>
    (await server.get(path, { body, headers: { authorization: 'Key sesame', 'content-type': '?', ...headers } })).text;
  expect(await call({})).toBe('a 00ff');
  expect(await call({ 'content-encoding': 'gzip' }, gzipSync(Buffer.of(1)))).toBe('a 01');
  expect(await call({ authorization: '' })).toMatch(/^E401/);
  expect(await call({ origin: 'https://evil.example' })).toMatch(/^E403/);
  expect(await call({}, Buffer.alloc(5 * 2 ** 20))).toMatch(/^E413/);
  expect(await call({}, '', '/echo/a/b')).toMatch(/^E404/);
  expect(await server.metric('kev_http_requests_total{route="/echo/:name",status="200"}')).toBe(2);
});
