// Each job must give what it gives on this machine. .ci/platforms installs the emulators, and runs this file.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { CLI, runCli } from '../support/cli.js';
import { ROOT, readJsonLines, scratchDir, twinModelDir } from '../support/fixtures.js';
import { freePort, jsonLines, send } from '../support/http.js';
import { filesOf, REPO, startHub } from '../support/mock-hub.js';
import { hasTool } from '../support/tools.js';
import { largestDifference, probabilitiesOf } from '../support/vectors.js';
import { isInstalled, SYSTEMS, start } from './emulators.js';

const WAIT = { timeout: 900_000 };
const example = (name) => readFileSync(join(ROOT, 'examples', name), 'utf8');
const TICKET = example('ticket.json');
const TEAM = ['Which team?', '--choice', 'billing,delivery,account,technical'];
const SHORT = {
  state: 'I was charged twice.',
  questions: { team: { type: 'choice', criteria: { billing: null, technical: null } } },
};

function expectSame({ answers }, expected, tolerance = 0.02) {
  expect(Object.keys(answers)).toEqual(Object.keys(expected.answers));
  for (const [id, answer] of Object.entries(expected.answers)) {
    expect(largestDifference(probabilitiesOf(answers[id]), probabilitiesOf(answer)), id).toBeLessThan(tolerance);
  }
}

function folderWith(rows) {
  const cwd = scratchDir();
  writeFileSync(
    join(cwd, 'Posteingang ä.csv'),
    `${example('tickets.csv')
      .split('\n', rows + 1)
      .join('\r\n')}\r\n`,
  );
  return { cwd, file: 'Posteingang ä.csv' };
}

async function here(args, options) {
  const { status, stdout, stderr } = await runCli(args, { ...options, ownProcess: true });
  expect(status, stderr).toBe(0);
  return stdout;
}

if (hasTool(isInstalled, 'wine and qemu, from .ci/platforms')) {
  describe.each(Object.keys(SYSTEMS))('%s', WAIT, (system) => {
    // qemu takes seconds for each of the starter's passes.
    const forManyRows = () => (system.startsWith('Arm') ? ['--model-dir', twinModelDir('qwen2-e8')] : []);
    const started = (args, options) => start(SYSTEMS[system](), args, { cwd: scratchDir(), ...options });
    async function there(args, options) {
      const { status, stdout, stderr } = await started(args, options).ended;
      expect(status, stderr).toBe(0);
      return stdout;
    }
    const onBoth = (args, options) =>
      Promise.all([there, here].map(async (run) => JSON.parse(await run(args, options))));

    test.each([
      ['fp32', 0.001],
      ['int8', 0.02],
    ])('one request, in %s', async (precision, tolerance) => {
      const [got, expected] = await onBoth(['--request-json', '-', '--precision', precision], { input: TICKET });
      expect(got.served_by.precision).toBe(precision);
      expectSame(got, expected, tolerance);
    });

    test('a batch that is killed and resumed', async () => {
      const { cwd, file } = folderWith(120);
      const [args, out] = [['batch', file, ...TEAM, ...forManyRows(), '--out', 'out.jsonl'], join(cwd, 'out.jsonl')];
      const expected = jsonLines(await here(args.slice(0, -2), { cwd }));
      const first = started(args, { cwd });
      const hasBegun = () => existsSync(out) && readFileSync(out, 'utf8').includes('\n');
      await vi.waitUntil(() => hasBegun() || first.child.exitCode !== null, { ...WAIT, interval: 5 });
      expect(first.child.exitCode, first.printed().stderr).toBeNull();
      first.child.kill('SIGKILL');
      await first.ended;
      expect(readFileSync(out, 'utf8').split('\n').length).toBeLessThan(expected.length);
      await there([...args, '--resume'], { cwd });
      const rows = readJsonLines(out);
      expect(rows.map(({ line }) => line)).toEqual(expected.map(({ line }) => line));
      for (const [at, row] of rows.entries()) expectSame(row, expected[at], 0.05);
    });

    test('teach, whose file then answers here', async () => {
      const { cwd, file } = folderWith(10);
      const model = forManyRows();
      const teach = (out) => ['teach', file, ...TEAM, ...model, '--label', 'team', '--out', out];
      await Promise.all([there(teach('there.json'), { cwd }), here(teach('here.json'), { cwd })]);
      const ask = async (name) =>
        JSON.parse(await here(['ask', '--questions', name, ...model, '--json'], { cwd, input: SHORT.state }));
      expectSame(await ask('there.json'), await ask('here.json'), 0.05);
    });

    test('ask, about a pattern that no shell has expanded', async () => {
      const cwd = scratchDir();
      writeFileSync(join(cwd, 'a.txt'), SHORT.state);
      const files = system.startsWith('Windows') ? '*.txt' : 'a.txt';
      expect(await there(['ask', ...TEAM, files], { cwd })).toContain('billing');
    });

    test('serve', async () => {
      const url = `http://127.0.0.1:${await freePort()}`;
      const server = started(['serve', '--port', new URL(url).port]);
      await vi.waitUntil(() => server.child.exitCode !== null || server.printed().stdout.includes(url), WAIT);
      const { json } = await send(`${url}/v1/systemone`, { body: JSON.stringify(SHORT) });
      expect(json.answers.team.choice).toBe('billing');
      expect((await send(url)).text).toContain('<html');
    });

    test('mcp', async () => {
      // Under wine the host must be a Windows program too, for its pipes. Under qemu, no program can start another.
      const [node, isWindows] = [SYSTEMS[system](), system.startsWith('Windows')];
      const [host, server] = isWindows ? [node, [`Z:${node[1]}`]] : [[process.execPath], node];
      const options = {
        script: join(import.meta.dirname, 'mcp-host.mjs'),
        input: JSON.stringify(SHORT),
        cwd: scratchDir(),
      };
      const { stdout, stderr } = await start(host, [...server, CLI, 'mcp'], options).ended;
      expect(stdout, stderr).toContain('"choice":"billing"');
    });

    test('a download from the mock Hub, in int8', async () => {
      const modelDir = twinModelDir('qwen2-e8');
      const hub = await startHub(filesOf(modelDir));
      const [args, input] = [['--request-json', '-', '--precision', 'int8'], JSON.stringify(SHORT)];
      const got = await there([...args, '--model', REPO], { input, env: { ...hub.env, HF_HOME: 'hub' } });
      expect(hub.downloads('weight.bin')).toHaveLength(1);
      expectSame(JSON.parse(got), JSON.parse(await here([...args, '--model-dir', modelDir], { input })));
    });
  });
}
