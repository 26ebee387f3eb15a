import { expect, test, vi } from 'vitest';
import { startServer } from '../../dist/http/server.js';
import { Decider } from '../../dist/runtime/decider.js';
import { twinModelDir } from '../support/fixtures.js';
import { expectAnswers, holdModel, rawConnection, SHORT, send, serveHere, until } from '../support/http.js';

test('it is alive before warm-up, and ready only after it', async () => {
  const { decide } = Decider.prototype;
  let finishWarmUp: (value?: unknown) => void;
  vi.spyOn(Decider.prototype, 'decide').mockImplementationOnce(async function (...given) {
    await new Promise((resolve) => {
      finishWarmUp = resolve;
    });
    return decide.apply(this, given);
  });
  const model = { modelDir: twinModelDir('qwen2-e8'), engine: 'portable' };
  const server = await startServer({ host: 'localhost', port: 0, model, log: () => undefined });
  const ask = () => send(`${server.url}/v1/systemone`, { body: SHORT.request_text });
  const tooEarly = ask();
  await until(() => finishWarmUp !== undefined);
  expect((await send(`${server.url}/healthz`)).status).toBe(200);
  expect(await send(`${server.url}/readyz`)).toMatchObject({ status: 503, json: { ready: false } });
  expect(await tooEarly).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
  const early = ask();
  finishWarmUp();
  expectAnswers((await early).json.answers, SHORT);
  expect(await send(`${server.url}/readyz`)).toMatchObject({ status: 200, json: { ready: true } });
  await server.close();
});

test('closing finishes admitted work, refuses new work, and waits for no idle connection', async () => {
  const server = await serveHere();
  const [idle, late] = [rawConnection(server.url, ''), rawConnection(server.url, '')];
  const gate = holdModel(server);
  const admitted = server.post('', SHORT.request_text);
  await gate.reached();
  const closed = server.close();
  late.socket.write('GET /v1/models HTTP/1.1\r\nHost: localhost\r\n\r\n');
  expect(await late.reply).toMatch(/^HTTP\/1.1 503 .*"detail":"the server is stopping/s);
  await expect(server.get('/healthz')).rejects.toThrow('ECONNREFUSED');
  gate.open();
  expectAnswers((await admitted).json.answers, SHORT);
  await Promise.all([closed, server.close(), idle.reply]);
});
