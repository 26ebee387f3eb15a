// Commands on a Kev 0.8B that was downloaded for the fast graph, from a mock Hub.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Kev } from '../../dist/index.js';
import { useHub } from '../store/hub-support.js';
import { runCli } from '../support/cli.js';
import { VERSION_1 } from '../support/files.js';
import { scratchDir } from '../support/fixtures.js';
import { KEV_08B_DIR, LONG_ROWS, otherArithmeticCopy, requestOf, SHORT_ROWS } from '../support/kev-0.8b.js';
import { filesOf, REPO } from '../support/mock-hub.js';

const MODEL = ['--model', REPO, '--engine', 'portable'];

async function partlyPulled() {
  const hub = await useHub(filesOf(KEV_08B_DIR));
  const cwd = scratchDir();
  cpSync(VERSION_1, cwd, { recursive: true });
  async function run(...args) {
    const { status, stdout, stderr } = await runCli(args, { env: hub.env, cwd, input: requestOf('state-1') });
    expect(status, stderr).toBe(0);
    return stdout + stderr;
  }
  await run('pull', REPO, '--engine', 'portable');
  return { run, weightFiles: () => hub.downloads('weight.bin').length };
}

it("the release's calibration opens on the part, and pull adds the rest", async () => {
  const { run, weightFiles } = await partlyPulled();
  await run('--request-json', '-', ...MODEL, '--calibration', join('kev-0.8b-tiny', 'calibration.json'));
  expect(await run('models')).toContain(`pull adds ${SHORT_ROWS} and ${LONG_ROWS}`);
  expect(weightFiles()).toBe(1);
  await run('pull', REPO);
  expect(weightFiles()).toBe(3);
  expect(await run('models')).not.toContain('pull adds');
});

it("the release's batch fetches the packages of the window that it began with", async () => {
  const { run, weightFiles } = await partlyPulled();
  const batch = ['batch', 'rows.csv', '--questions', 'question-set.json', '--out', join('kev-0.8b-tiny', 'out.jsonl')];
  expect(await run(...batch, '--resume', ...MODEL)).toContain('resuming after 1 row');
  expect(weightFiles()).toBe(3);
});

it('doctor fetches its reference', async () => {
  const { run, weightFiles } = await partlyPulled();
  await run('doctor', ...MODEL, '--units', 'cpu');
  expect(weightFiles()).toBe(3);
});

it('when the fast graph is refused, a notice says how to get the longer window', async () => {
  const hub = await useHub(filesOf(otherArithmeticCopy()));
  const notices = [];
  const onNotice = (message) => notices.push(message);
  await using kev = await Kev.load({ model: REPO, engine: 'portable', download: true, onNotice });
  expect(kev.info.max_tokens).toBe(384);
  expect(notices.at(-1)).toMatch(new RegExp(`384 tokens.*"kev-serve pull ${REPO}@${hub.commit}"`));
});
