import { cpSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { newMachine } from '../../native/support/double.js';
import { pretendMacEnv } from '../../native/support/pretend-mac.js';
import { describeNative, mustRun } from '../../native/support/tools.js';
import { runCli } from '../../support/cli.js';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { hasElectron } from '../electron/support.js';
import { packagedAppTests } from './packaged-app.js';
import { filesIn, hasTools, newShell, packedTarball, snapshotRepository, TOOLS, write } from './support.js';

const SLOW = 900_000;
const TICKET = 'examples/ticket.json';
const ticket = readFileSync(join(ROOT, TICKET), 'utf8');
const bin = (name) => join(ROOT, 'node_modules/.bin', name);

const LIBRARY_SCRIPT = `
  import { readFileSync } from 'node:fs';
  import { Kev } from 'kev-serve';
  const kev = await Kev.load();
  console.log(JSON.stringify(await kev.decide(readFileSync('ticket.json', 'utf8'))));
  await kev.close();`;

if (hasTools()) {
  let expected: { answers: object };
  let fromClone: string;
  let builtAt: number[];
  let tarball: string;
  const app = join(scratchDir(), 'from tarball');
  const gitApp = join(scratchDir(), 'from git');
  const installed = join(app, 'node_modules/kev-serve');

  async function cloneAndInstall(repository) {
    const npm10 = newShell({ npm: TOOLS.npm10 });
    const clone = scratchDir();
    const buildTime = () => statSync(join(clone, 'dist/index.js')).mtimeMs;
    await npm10(`git clone -q "${repository}" . && npm ci`, clone);
    const before = buildTime();
    fromClone = await npm10(`npx kev-serve --request-json ${TICKET}`, clone);
    builtAt = [before, buildTime()];
    tarball = await packedTarball();
    // The example's .npmrc turns install scripts off.
    cpSync(join(clone, 'examples/electron'), app, { recursive: true });
    await newShell()(`npm install --omit=dev "${tarball}"`, app);
  }

  beforeAll(async () => {
    const repository = await snapshotRepository();
    write(join(gitApp, 'package.json'), '{}');
    const fromGit = `ONNXRUNTIME_NODE_INSTALL=skip npm install "git+${pathToFileURL(repository)}"`;
    await Promise.all([cloneAndInstall(repository), newShell()(fromGit, gitApp)]);
    for (const folder of [app, gitApp]) {
      write(join(folder, 'ticket.json'), ticket);
      write(join(folder, 'library.mjs'), LIBRARY_SCRIPT);
    }
    expected = JSON.parse((await runCli(['--request-json', TICKET])).stdout);
  }, SLOW);

  /** The command and the library load the weights in different ways, which may move the last digit. */
  function expectAnswers(output) {
    const near = (_key, value) => (typeof value === 'number' ? expect.closeTo(value, 2) : value);
    expect(JSON.parse(output)).toEqual(JSON.parse(JSON.stringify(expected), near));
  }

  test('a fresh clone answers on npm 10 with no compiler, and npx does not build it again', () => {
    expectAnswers(fromClone);
    expect(builtAt[1]).toBe(builtAt[0]);
  });

  describe('the tarball', () => {
    test('holds all that runs, and nothing that makes npm compile or that belongs to the tests', () => {
      const files = filesIn(installed).filter((file) => !file.startsWith('node_modules'));
      for (const folder of ['models', 'native', 'dist/playground']) {
        expect(filesIn(join(installed, folder)).sort()).toEqual(filesIn(join(ROOT, folder)).sort());
      }
      expect(files).toEqual(expect.arrayContaining(['LICENSE', 'NOTICE', TICKET]));
      expect(files.filter((file) => /^(test|tools|bench)|binding\.gyp|tsbuildinfo|double|\.py$/i.test(file))).toEqual(
        [],
      );
      const { scripts } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
      expect(Object.keys(scripts).filter((name) => name.endsWith('install'))).toEqual([]);
    });

    test('is clean under publint and attw', async () => {
      expect(await mustRun(bin('publint'), ['run', tarball, '--strict'])).toContain('All good');
      await mustRun(bin('attw'), [tarball, '--profile', 'esm-only']);
    });
  });

  describe.each([
    ['the tarball', app],
    ['a git URL', gitApp],
  ])('installed from %s', (_, folder) => {
    test.each([
      ['this Node', process.execPath],
      ['the newest LTS', TOOLS.nodeLts],
    ])('the command and the library answer on %s', async (_, node) => {
      const shell = newShell({ node });
      expectAnswers(await shell('npx --no -- kev-serve --request-json ticket.json', folder));
      expectAnswers(await shell('node library.mjs', folder));
    });
  });

  describeNative('on a pretended Mac, installed with scripts off', () => {
    const PROBE = `
      const { listComputeDevices } = await import('./dist/backends/coreml-loading.js');
      console.log((await listComputeDevices({ onPhase: console.log })).length);`;

    /** The pretence does not reach into node_modules, so the installed package is copied out of it. */
    async function newMac(name) {
      const cwd = join(app, name);
      cpSync(installed, cwd, { recursive: true });
      onTestFinished(() => rmSync(cwd, { recursive: true }));
      const env = { ...process.env, ...newMachine({ env: await pretendMacEnv() }).env, COREML_DOUBLE_FAULTS: 'quiet' };
      const node = (args, more = {}) => mustRun(process.execPath, args, { cwd, env: { ...env, ...more } });
      return { node, probe: (more) => node(['--input-type=module', '-e', PROBE], more) };
    }
    const WITHOUT_TOOLS = { FAKE_MAC_WITHOUT_TOOLS: '1' };

    test('the addon is built on first use, or the message says what to install', { timeout: SLOW }, async () => {
      const { probe } = await newMac('first use');
      await expect(probe(WITHOUT_TOOLS)).rejects.toThrow('xcode-select --install');
      expect(await probe()).toBe('building\n3\n');
    });

    test('a prebuild from build-addon.mjs needs no tools', { timeout: SLOW }, async () => {
      const { node, probe } = await newMac('prebuilt');
      await node(['native/build-addon.mjs']);
      expect(await probe(WITHOUT_TOOLS)).toBe('3\n');
    });
  });

  if (hasElectron()) describe('the Electron example, packaged', () => packagedAppTests(app));

  test('the GitHub workflow passes actionlint', async () => {
    expect(await mustRun(TOOLS.actionlint, ['.github/workflows/ci.yml'], { cwd: ROOT })).toBe('');
  });
}
