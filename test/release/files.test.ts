import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { VERSION_1 } from '../support/files.js';
import { readJsonLines, scratchDir } from '../support/fixtures.js';
import { expectReleased, flagsOf, MODELS, recorded } from './cases.js';
import { jsonFrom, PORTABLE } from './command.js';

// Each file holds its model's fingerprint, and is refused if that moves by a byte.
describe.each([
  // Whoever made these named no model, and must not have to now.
  ['starter', []],
  ['kev-0.8b-tiny', flagsOf(MODELS['kev-0.8b-tiny']())],
])('what the release made with %s', (name, model) => {
  const { calibrated, batch } = recorded('files')[name];

  test('a calibration loads', async () => {
    const args = ['--request-json', '-', '--calibration', join(VERSION_1, name, 'calibration.json')];
    const input = JSON.stringify(recorded('requests')[0].request);
    expectReleased(await jsonFrom([...args, ...PORTABLE, ...model], { input }), calibrated);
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
    for (const [index, record] of records.entries()) expectReleased(record, batch[index]);
  });
});
