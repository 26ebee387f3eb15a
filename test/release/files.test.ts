import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kev } from 'kev-serve';
import { describe, expect, test } from 'vitest';
import { expectFailure, runCli } from '../support/cli.js';
import { VERSION_1 } from '../support/files.js';
import { readJsonLines, scratchDir } from '../support/fixtures.js';
import { KEV_08B_DIR } from '../support/kev-0.8b.js';
import { expectReleased, flagsOf, MODELS, recorded } from './cases.js';
import { jsonFrom, PORTABLE } from './command.js';

// Each file holds its model's fingerprint, and is refused if that moves by a byte.
describe.each([
  // Whoever made these named no model, and must not have to now.
  ['starter', []],
  ['kev-0.8b-tiny', flagsOf({ modelDir: KEV_08B_DIR })],
])('what the release made with %s', (name, model) => {
  const { calibrated, batch } = recorded('files')[name];

  test('a calibration loads', async () => {
    const args = ['--request-json', '-', '--calibration', join(VERSION_1, name, 'calibration.json')];
    const input = JSON.stringify(recorded('requests')[0].request);
    const graph = name === 'starter' ? [] : ['--graph', 'faithful'];
    expectReleased(await jsonFrom([...args, ...PORTABLE, ...model, ...graph], { input }), calibrated);
  });

  test('a batch that was cut off in its second row resumes', async () => {
    const cwd = scratchDir();
    cpSync(VERSION_1, cwd, { recursive: true });
    const out = join(cwd, name, 'out.jsonl');
    const firstLine = () => readFileSync(out, 'utf8').split('\n')[0];
    const kept = firstLine();
    const args = ['batch', 'rows.csv', '--questions', 'question-set.json', '--out', out, '--resume'];
    const outcome = await runCli([...args, ...PORTABLE, ...model], { cwd });
    expect(outcome).toMatchObject({ status: 0, stderr: expect.stringContaining('resuming after 1 row') });
    expect(firstLine()).toBe(kept);
    const records = readJsonLines(out);
    expect(records).toHaveLength(batch.length);
    // The first is the release's own, byte for byte.
    for (const index of [...batch.keys()].slice(1)) expectReleased(records[index], batch[index]);
  });
});

describe("the released starter's files", () => {
  const calibration = [
    '--request-json',
    'examples/ticket.json',
    '--calibration',
    join(VERSION_1, 'starter/calibration.json'),
    ...PORTABLE,
  ];

  test.each([[[]], [['--model', 'starter']]])('choose starter-1 with %j, and say so', async (model) => {
    const { stdout, stderr } = await runCli([...calibration, ...model]);
    expect(JSON.parse(stdout).served_by.model).toBe('starter-1');
    expect(stderr).toMatch(
      /^kev-serve: .*calibration.json was made with the earlier starter, so starter-1 answers.*\n$/,
    );
  });

  test('never replace another model that is named', async () => {
    expectFailure(await runCli([...calibration, ...flagsOf(MODELS['qwen3-twin']())]), 'invalid_calibration');
  });
});

test('a taught file of version 1 gives the answers that it gave when it was written', async () => {
  const taught = join(VERSION_1, 'taught.json');
  const { questions } = JSON.parse(readFileSync(taught, 'utf8'));
  await using kev = await Kev.load({ taught, engine: 'portable', onNotice: () => undefined });
  for (const { state, answers } of readJsonLines(join(VERSION_1, 'taught-answers.jsonl'))) {
    const near = JSON.parse(JSON.stringify(answers), (_, value) =>
      typeof value === 'number' ? expect.closeTo(value, 2) : value,
    );
    expect((await kev.decide({ state, questions })).answers).toEqual(near);
  }
});
