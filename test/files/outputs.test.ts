import { spawnSync } from 'node:child_process';
import { appendFileSync, linkSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { newProcessTag, withLock } from '../../dist/files/lock.js';
import { claimOutputs } from '../../dist/files/outputs.js';
import { scratchFile, VERSION_1 } from '../support/files.js';
import { scratchDir } from '../support/fixtures.js';

const RESULTS = 'text,q.answer,kev.truncated,kev.error\nhi,true,,\n';
const claim = (path, kind = 'results', notify = () => {}) => claimOutputs([{ flag: '--out', path, kind }], [], notify);
const killedTag = () => newProcessTag().replace(`-${process.pid}-`, `-${spawnSync(process.execPath, ['-v']).pid}-`);

async function save(path, text, kind, notify) {
  const { files, release } = await claim(path, kind, notify);
  await files.get('--out').save(text).finally(release);
}

test('results are replaced until a person edits them', async () => {
  const path = join(scratchDir(), 'out.csv');
  await save(path, 'first\n');
  await save(path, RESULTS);
  appendFileSync(path, 'my own row\n');
  await expect(claim(path)).rejects.toThrow(/out.csv was changed after kev-serve wrote it/);
  expect(readFileSync(path, 'utf8')).toBe(`${RESULTS}my own row\n`);
  expect(readdirSync(dirname(path)).sort()).toEqual(['.out.csv.sha256', 'out.csv']);
});

test('an edit that is made during the run is kept too', async () => {
  const path = join(scratchDir(), 'mistakes.csv');
  await save(path, 'first\n', 'mistakes');
  const { files, release } = await claim(path, 'mistakes');
  writeFileSync(path, 'corrected\n');
  await expect(files.get('--out').save('second\n').finally(release)).rejects.toThrow(/was changed/);
});

test.each(['results', 'mistakes', 'report', 'calibration', 'taught'])(
  '%s never replace labels or questions',
  async (kind) => {
    for (const content of ['text,team\nhi,billing\n', '{"questions": {"taught": {"type": "noul"}}}']) {
      await expect(claim(scratchFile('mine', content), kind)).rejects.toThrow(/did not write, so it is not replaced/);
    }
  },
);

test('an earlier calibration is replaced, and results that may hold edits are copied first', async () => {
  const calibration = scratchFile('c.json', readFileSync(join(VERSION_1, 'calibration.json')));
  await save(calibration, '{}', 'calibration');
  expect(readdirSync(dirname(calibration))).toEqual(['c.json']);

  const [path, notices] = [scratchFile('out.csv', RESULTS), []];
  await save(path, 'new\n', 'results', (notice) => notices.push(notice));
  expect(readFileSync(join(dirname(path), 'out.backup-1.csv'), 'utf8')).toBe(RESULTS);
  expect(notices).toEqual([expect.stringMatching(/kept as .*out.backup-1.csv/)]);
});

test('two outputs are one file under another case, or through a link', async () => {
  const first = scratchFile('a.csv', '');
  linkSync(first, `${first}.link`);
  for (const path of [join(dirname(first), 'A.csv'), `${first}.link`]) {
    const outputs = [first, path].map((each, at) => ({ flag: `--${at}`, path: each, kind: 'kept' }));
    await expect(claimOutputs(outputs, [], () => {})).rejects.toThrow(/--1 needs a file of its own/);
  }
});

test('a second run is refused, and a run that lost its lock stops writing', async () => {
  const path = join(scratchDir(), 'out.csv');
  const { files, release } = await claim(path);
  await expect(claim(path)).rejects.toThrow(/another run is writing/);
  writeFileSync(join(dirname(path), '.out.csv.lock'), newProcessTag());
  await expect(files.get('--out').save('late').finally(release)).rejects.toThrow(/another run is writing/);
});

test("many who wait on a killed run's lock still hold it one at a time", async () => {
  const path = scratchFile('lock', killedTag());
  const log = [];
  const work = async () => {
    log.push('in');
    await new Promise((resolve) => setTimeout(resolve, 10));
    log.push('out');
  };
  await Promise.all(Array.from({ length: 8 }, () => withLock(path, undefined, work)));
  expect(log.join(' ')).toBe('in out '.repeat(8).trim());
});
