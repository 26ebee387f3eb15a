import {
  createReadStream,
  linkSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { packageFingerprint, takeFingerprint } from '../../dist/store/fingerprint.js';
import { scratchDir } from '../support/fixtures.js';
import { replaceWithLink, smallPackage, WEIGHTS } from './small-package.js';

vi.mock('node:fs', async (importOriginal) => {
  const fs = await importOriginal();
  return { ...fs, createReadStream: vi.fn(fs.createReadStream) };
});

let path: string;
let cache: string;
let weights: string;

beforeEach(() => {
  [path, cache] = [smallPackage(), scratchDir()];
  weights = join(path, WEIGHTS);
  vi.mocked(createReadStream).mockClear();
});

const fingerprint = () => packageFingerprint({ packagePath: path }, cache);
const timesHashed = () => vi.mocked(createReadStream).mock.calls.filter(([file]) => file.endsWith('.bin')).length;

/** Repeats a change until the file's change time shows it, since that clock ticks only every few milliseconds. */
function changeWeights(change) {
  const ctime = () => statSync(weights, { bigint: true }).ctimeNs;
  const before = ctime();
  while (ctime() === before) change();
}

test('it depends on content, not on place, links or what Finder leaves', async () => {
  const other = smallPackage('other.mlpackage');
  replaceWithLink(other, WEIGHTS);
  writeFileSync(join(other, '.DS_Store'), 'view settings');
  expect(await packageFingerprint({ packagePath: other }, cache)).toBe(await fingerprint());
});

test.each([
  ['a small file', () => writeFileSync(join(path, 'Manifest.json'), '[]')],
  ['a name', () => renameSync(weights, `${weights}2`)],
  ['the weights', () => writeFileSync(weights, 'x', { flag: 'a' })],
])('it changes with %s', async (_, change) => {
  const before = await fingerprint();
  change();
  expect(await fingerprint()).not.toBe(before);
});

test('it sees weights rewritten in place, with their size and modification time kept', async () => {
  utimesSync(weights, 1, 1);
  const before = await fingerprint();
  changeWeights(() => {
    writeFileSync(weights, 'x', { flag: 'r+' });
    utimesSync(weights, 1, 1);
  });
  expect(await fingerprint()).not.toBe(before);
});

test('a warm start does not read the weights', async () => {
  expect(await fingerprint()).toBe(await fingerprint());
  expect(timesHashed()).toBe(1);
});

test('our own hard links do not cost a second hash', async () => {
  const taken = await takeFingerprint({ packagePath: path }, cache);
  changeWeights(() => {
    linkSync(weights, join(cache, 'link'));
    rmSync(join(cache, 'link'));
  });
  expect(await taken.stillHolds()).toBe(true);
  expect(await fingerprint()).toBe(taken.digest);
  expect(timesHashed()).toBe(1);
});

test.each(['', 'null', '{"sha256":"../.."}'])('a memo that reads %j is replaced', async (text) => {
  const before = await fingerprint();
  const memos = join(cache, 'fingerprints/v1');
  for (const name of readdirSync(memos)) writeFileSync(join(memos, name), text);
  expect([await fingerprint(), await fingerprint()]).toEqual([before, before]);
  expect(timesHashed()).toBe(2);
});

test('it works without a writable cache', async () => {
  expect(await packageFingerprint({ packagePath: path }, join(weights, 'not a folder'))).toBe(await fingerprint());
});

test('it stops when aborted', async () => {
  await expect(packageFingerprint({ packagePath: path }, cache, AbortSignal.abort())).rejects.toMatchObject({
    code: 'aborted',
  });
});
