import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectFailure, runCli } from '../support/cli.js';
import { ROOT, readJsonLines, scratchDir } from '../support/fixtures.js';
import { serveArguments, serveCommand } from '../support/http.js';
import { QUESTIONS, SETS, setsFolder, WIRES, withCalls } from '../support/protocols.js';

async function started(...flags) {
  const server = await serveCommand(flags);
  onTestFinished(() => server.stop('SIGKILL'));
  return withCalls(server);
}

test("the manual's calls are answered, and logged", async () => {
  const log = join(scratchDir(), 'requests.jsonl');
  const sets = ['--sets', join(ROOT, 'examples'), '--default-set', 'triage'];
  const server = await started('--protocols', 'all', ...sets, '--request-log', log);
  const manual = readFileSync(join(ROOT, 'docs/protocols.md'), 'utf8');
  for (const [, path, body] of manual.matchAll(/^curl http:\/\/127\.0\.0\.1:8008(\S+) [^']*'([^']+)'/gm)) {
    expect((await server.call(path, body)).status, path).toBe(200);
  }
  expect((await server.stop()).status).toBe(0);
  expect([...new Set(readJsonLines(log).map(({ protocol }) => protocol))]).toEqual(Object.keys(WIRES));
});

test('a list turns on only its protocols, and sets are read as people save and mount them', async () => {
  const folder = scratchDir();
  mkdirSync(join(folder, '..data'));
  writeFileSync(join(folder, '..data/set'), Buffer.from(`\ufeff${JSON.stringify(SETS.wary)}`, 'utf16le'));
  symlinkSync('..data/set', join(folder, 'Café tickets.v2.JSON'.normalize('NFD')));
  for (const name of ['._set.json', 'README.md']) writeFileSync(join(folder, name), 'no set');
  const server = await started('--protocols', 'TF, openllm', '--sets', folder, '--temperature', '2');
  const { json } = await server.call(`/v1/models/${encodeURIComponent('Café tickets.v2')}:predict`, {
    instances: ['a'],
  });
  expect(json.predictions).toEqual([await server.answers('a')]);
  const { configuration } = (await server.call('/v1/generate', { prompt: 'a' })).json;
  expect(configuration).toMatchObject({ set: 'Café tickets.v2', temperature: 2 });
  for (const name of ['v2', 'seldon', 'clarifai', 'openai']) {
    expect((await server.call(WIRES[name].path, WIRES[name].body(['a']))).status).toBe(404);
  }
});

const wordy = { questions: { long: { type: 'noul', instructions: 'word '.repeat(100) } } };
test.each([
  [['--protocols', 'grpc'], 'invalid_option', /v2, tf, seldon/],
  [['--sets', scratchDir()], 'invalid_option', /no \.json file/],
  [['--sets', join(scratchDir(), 'absent')], 'file_unreadable', /absent/],
  [['--sets', join(ROOT, 'examples/triage.json')], 'invalid_option', /is a file/],
  [['--sets', setsFolder({ bad: { questions: {} } })], 'invalid_question_set', /bad\.json/],
  [['--sets', setsFolder({ 'kev-latest': QUESTIONS })], 'invalid_question_set', /taken/],
  [['--sets', setsFolder(), '--default-set', 'other'], 'invalid_option', /"other".*"triage"/],
  [['--sets', setsFolder({ wordy }), '--max-tokens', '50'], 'branch_too_long', /set wordy/],
  [['--request-log', join(scratchDir(), 'absent/log')], 'file_unwritable', /folder does not exist/],
])('refuses to start with %j', async (flags, code, words) => {
  expectFailure(await runCli(serveArguments('--protocols', 'all', ...flags)), code, words);
});
