import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kev } from 'kev-serve';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { VERSION_1 } from '../support/files.js';
import { readJsonLines, scratchDir } from '../support/fixtures.js';
import { PORTABLE } from './command.js';

// Version 0.1.0 wrote these files with its starter, whose reader has since been replaced.
const FOLDER = join(VERSION_1, 'starter-first-reader');

test('a taught question keeps its answers if it never used the reader, and is marked for review if it did', async () => {
  const taught = join(FOLDER, 'taught.json');
  const { questions } = JSON.parse(readFileSync(taught, 'utf8'));
  const states = [...readJsonLines(join(FOLDER, 'rows.jsonl')), 'The striker scored twice. '.repeat(80)];
  await using kev = await Kev.load({ taught, engine: 'portable' });
  for (const [at, { answers: before }] of readJsonLines(join(FOLDER, 'answers.jsonl')).entries()) {
    const { answers, warnings } = await kev.decide({ state: states[at], questions });
    const near = JSON.parse(JSON.stringify(before.topic), (_, value) =>
      typeof value === 'number' ? expect.closeTo(value, 3) : value,
    );
    expect(answers.topic).toEqual(near);
    expect(answers.finished.review).toBe(true);
    expect(warnings).toEqual([expect.stringMatching(/^question "finished" .*retrained.*teach again/)]);
  }
});

test('a calibration loads, with a notice', async () => {
  const args = ['--request-json', 'examples/ticket.json', '--calibration', join(FOLDER, 'calibration.json')];
  expect(await runCli([...args, ...PORTABLE])).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/calibration.json was fitted before the starter was retrained/),
  });
});

test('an unfinished batch finishes, with a notice', async () => {
  const cwd = scratchDir();
  cpSync(FOLDER, cwd, { recursive: true });
  const firstLine = () => readFileSync(join(cwd, 'out.jsonl'), 'utf8').split('\n')[0];
  const kept = firstLine();
  const args = ['batch', 'rows.jsonl', '--questions', 'set.json', '--out', 'out.jsonl', '--resume'];
  expect(await runCli([...args, ...PORTABLE], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/resuming after 1 row\n.*before the starter was retrained/),
  });
  expect(firstLine()).toBe(kept);
  expect(readJsonLines(join(cwd, 'out.jsonl')).map(({ line }) => line)).toEqual([1, 2, 3]);
});
