import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { newProcessTag } from '../../dist/files/lock.js';
import { ensureEntry } from '../../dist/store/cache-entry.js';
import { scratchDir } from '../support/fixtures.js';

let path: string;
let build: ReturnType<typeof vi.fn>;

beforeEach(() => {
  path = join(scratchDir(), 'entry');
  build = vi.fn(async (folder) => {
    mkdirSync(join(folder, 'nested'));
    writeFileSync(join(folder, 'nested/data'), 'whole');
  });
});

const content = () => readFileSync(join(path, 'nested/data'), 'utf8');
const siblings = () => readdirSync(dirname(path));

function tagOfExitedProcess() {
  return newProcessTag().replace(`-${process.pid}-`, `-${spawnSync(process.execPath, ['-e', '']).pid}-`);
}

/** Starts a build that waits for `finish`. */
async function startSlowBuild() {
  let finish: () => void;
  const slow = async (folder) => {
    await build(folder);
    await new Promise((resolve) => {
      finish = resolve;
    });
  };
  const result = ensureEntry({ path, build: slow });
  await vi.waitUntil(() => finish, { timeout: 60_000 });
  return { result, finish };
}

test('an entry is built once, however many ask at once or later', async () => {
  const entries = await Promise.all([1, 2, 3, 4].map(() => ensureEntry({ path, build })));
  entries.push(await ensureEntry({ path, build }));
  expect(build).toHaveBeenCalledTimes(1);
  expect(entries.filter(({ fresh }) => fresh)).toHaveLength(1);
  expect([content(), siblings()]).toEqual(['whole', ['entry']]);
});

test('an entry does not exist until it is whole', async () => {
  const { result, finish } = await startSlowBuild();
  expect(existsSync(path)).toBe(false);
  finish();
  await result;
  expect(content()).toBe('whole');
});

test.each([
  ['a lost file', () => rmSync(join(path, 'nested/data'))],
  ['a cut file', () => writeFileSync(join(path, 'nested/data'), 'who')],
  [
    'a rewritten file',
    () => {
      writeFileSync(join(path, 'nested/data'), 'WHOLE');
      utimesSync(join(path, 'nested/data'), 1, 1);
    },
  ],
  ['a broken seal', () => writeFileSync(join(path, 'entry.json'), '{')],
  ['a seal of another version', () => writeFileSync(join(path, 'entry.json'), '{"version":0,"id":"a","files":{}}')],
])('an entry with %s is rebuilt', async (_, damage) => {
  await ensureEntry({ path, build });
  damage();
  expect(await ensureEntry({ path, build })).toMatchObject({ fresh: true });
  expect([content(), siblings()]).toEqual(['whole', ['entry']]);
});

test('callers that reject the same entry replace it once', async () => {
  const replace = await ensureEntry({ path, build });
  const [first, second] = await Promise.all([1, 2].map(() => ensureEntry({ path, build, replace })));
  expect(first.id).not.toBe(replace.id);
  expect(second.id).toBe(first.id);
  expect(build).toHaveBeenCalledTimes(2);
});

test('of two builders that both hold the lock, the slower adopts the entry of the faster', async () => {
  const { result, finish } = await startSlowBuild();
  rmSync(`${path}.lock`);
  const winner = await ensureEntry({ path, build });
  finish();
  expect(await result).toEqual({ ...winner, fresh: false });
  expect(siblings()).toEqual(['entry']);
});

test('what an exited process left is cleared, and the work of a running one is not', async () => {
  const [exited, running] = [tagOfExitedProcess(), newProcessTag()];
  writeFileSync(`${path}.lock`, exited);
  for (const tag of [exited, running, 'otherhost-1-a']) mkdirSync(join(dirname(path), `.work-${tag}`));
  utimesSync(join(dirname(path), '.work-otherhost-1-a'), 1, 1);
  await ensureEntry({ path, build });
  expect(siblings()).toEqual([`.work-${running}`, 'entry']);
});

test('a lock whose heartbeat has stopped is taken over, though its process lives', async () => {
  writeFileSync(`${path}.lock`, newProcessTag());
  utimesSync(`${path}.lock`, 1, 1);
  expect(await ensureEntry({ path, build })).toMatchObject({ fresh: true });
});

test('a wait for the lock can be aborted', async () => {
  const { result, finish } = await startSlowBuild();
  await expect(ensureEntry({ path, build, signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'aborted' });
  finish();
  await result;
});

test.each([
  ['ENOSPC', 'disk_full'],
  ['EDQUOT', 'disk_full'],
  ['EACCES', 'cache_unwritable'],
])('%s during a build gives %s, and leaves nothing', async (systemCode, code) => {
  const failing = async (folder) => {
    await build(folder);
    throw Object.assign(new Error(systemCode), { code: systemCode, syscall: 'write' });
  };
  const message = expect.stringContaining('KEV_CACHE_DIR');
  await expect(ensureEntry({ path, build: failing })).rejects.toMatchObject({ code, message });
  expect(siblings()).toEqual([]);
});

test('a cache folder that cannot be made gives cache_unwritable', async () => {
  writeFileSync(path, '');
  await expect(ensureEntry({ path: join(path, 'a/b'), build })).rejects.toMatchObject({ code: 'cache_unwritable' });
});
