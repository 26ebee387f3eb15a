import { expect, onTestFinished, test } from 'vitest';
import { expectFailure, runCli } from '../support/cli.js';
import { scratchDir } from '../support/fixtures.js';
import {
  CHOICE,
  jsonLines,
  manyQuestions,
  rawConnection,
  SHORT,
  serveArguments,
  serveCommand,
  until,
  ZSTD,
} from '../support/http.js';

async function started(flags = [], env = {}) {
  const server = await serveCommand(flags, env);
  onTestFinished(() => server.stop('SIGKILL'));
  return server;
}

test.each(['SIGTERM', 'SIGINT'])('%s finishes admitted work, then exits 0', async (signal) => {
  const server = await started();
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  // This request is admitted for as long as the test keeps back the end of its body.
  const body = JSON.stringify(manyQuestions(50));
  const head = `POST /v1/systemone HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${body.length}\r\n\r\n`;
  const { socket, reply } = rawConnection(server.url, head + body.slice(0, -1));
  await until(async () => (await server.metric('kev_held_body_bytes')) > 0);
  const exited = server.stop(signal);
  await until(() =>
    server.get('/healthz').then(
      () => false,
      () => true,
    ),
  );
  socket.write('}');
  expect(await reply).toMatch(/^HTTP\/1.1 200 .*"q49"/s);
  expect((await exited).status).toBe(0);
});

test('logs are JSON lines with no text and no key, and a taken port is one line', async () => {
  const server = await started([], { KEV_API_KEY: 'secret-key\n' });
  const headers = { authorization: 'Bearer secret-key' };
  expect((await server.post('?secret', manyQuestions(1, 'secret state'), { headers })).status).toBe(200);
  await server.post('', { state: 'secret', questions: { secret: {} } }, { headers });
  await server.post('', '{"state": secret}', { headers });
  await server.get('/v1/secret', { headers: { authorization: 'Bearer secret-guess' } });
  expectFailure(await runCli(serveArguments('--port', new URL(server.url).port)), 'listen_failed', /already in use/);
  const { stderr } = await server.stop();
  expect(jsonLines(stderr).map(({ msg, status }) => status ?? msg)).toEqual(['ready', 200, 422, 422, 401, 'stopping']);
  expect(stderr).not.toContain('secret');
});

test("Kev's variables give the answers of the matching flags", async () => {
  const env = { KEV_TRUNCATE_STATES: '1', KEV_DATE_FACTS: '1', KEV_TEMPERATURE: '3' };
  const server = await started(['--max-tokens', '200'], env);
  const dated = manyQuestions(1, 'Sent 2024-01-01, due 2024-01-11.');
  const [, , , ...modelFlags] = serveArguments('--date-facts', '--temperature', '3', '--request-json', '-');
  const { answers, usage } = JSON.parse((await runCli(modelFlags, { input: JSON.stringify(dated) })).stdout);
  const { json } = await server.post('', dated);
  expect(json).toMatchObject({ answers, usage, truncated: false });
  expect(json.usage.state_tokens_used).toBe(json.usage.state_tokens);
  expect((await server.get('/v1/models')).json.models[0]).toMatchObject({ truncate_states: true, temperature: 3 });

  const long = { ...JSON.parse(CHOICE.request_text), state: 'late parcel '.repeat(300) };
  for (const [route, body] of [
    ['', long],
    ['/separate', long],
    ['/permute', { request: long, question: 'team' }],
  ]) {
    const cut = (await server.post(route, body)).json;
    expect(cut.truncated).toBe(true);
    expect(cut.usage.state_tokens_used).toBeLessThan(200);
    expect(cut.usage.state_tokens).toBeGreaterThan(600);
  }
});

test('flags beat variables, and admit hosts and origins', async () => {
  const flags = [
    '--overflow',
    'refuse',
    '--temperature',
    '2',
    '--allow-host',
    'a.example,b.example',
    '--allow-origin',
    'app://.',
  ];
  const server = await started([...flags, '--log-level', 'silent'], { KEV_TRUNCATE_STATES: '1', KEV_TEMPERATURE: '3' });
  const { json } = await server.get('/v1/models', { headers: { host: 'b.example', origin: 'app://.' } });
  expect(json.models[0]).toMatchObject({ truncate_states: false, temperature: 2 });
  expect(await server.stop()).toEqual({ status: 0, stderr: '' });
});

test('a burst of compression bombs is refused in bounded memory', async () => {
  const server = await started();
  const resident = () => server.metric('process_resident_memory_bytes');
  const before = await resident();
  let peak = before;
  // Unpacked, these would be 2.5 GiB.
  const bombs = Array.from({ length: 40 }, async () => {
    const options = { headers: { 'content-encoding': 'zstd' } };
    expect((await server.post('', Buffer.from(ZSTD.bomb, 'base64'), options)).status).toBe(413);
    const now = await resident();
    peak = Math.max(peak, now);
  });
  await Promise.all(bombs);
  expect(peak - before).toBeLessThan(200 * 2 ** 20);
});

test('it serves on when its log is closed', async () => {
  const server = await started();
  server.child.stderr.destroy();
  for (let count = 0; count < 3; count++) expect((await server.post('', SHORT.request_text)).status).toBe(200);
});

test.each([
  [['--host', '0.0.0.0'], { KEV_API_KEY: ' ' }, 'invalid_option', /KEV_API_KEY.*--allow-no-key/],
  [['--host', ''], {}, 'listen_failed', /--host/],
  [['--port', '65536'], {}, 'invalid_option', /0 to 65535/],
  [['--allow-origin', 'localhost:3000'], {}, 'invalid_option', /scheme/],
  [['--allow-host', 'http://a.example'], {}, 'invalid_option', /host name/],
  [[], { KEV_TEMPERATURE: '0' }, 'invalid_option', /KEV_TEMPERATURE/],
  [[], { KEV_TRUNCATE_STATES: 'maybe' }, 'invalid_option', /KEV_TRUNCATE_STATES/],
  [['--model-dir', scratchDir()], {}, 'model_not_found', /./],
])('refuses to start with %j and %j', async (flags, env, code, words) => {
  expectFailure(await runCli(serveArguments(...flags), { env }), code, words);
});

// The folder holds no model, so the command ends just after the check that is tested.
test.each([
  [['--allow-no-key'], {}],
  [[], { KEV_API_KEY: 'key' }],
])('%j with %j allows a non-loopback address', async (flags, env) => {
  const result = await runCli(serveArguments('--host', '0.0.0.0', '--model-dir', scratchDir(), ...flags), { env });
  expectFailure(result, 'model_not_found');
});
