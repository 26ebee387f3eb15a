import { cpSync, createReadStream, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test, vi } from 'vitest';
import { ensureCompiled } from '../../dist/store/compiled-cache.js';
import { scratchDir } from '../support/fixtures.js';
import { replaceWithLink, smallPackage, WEIGHTS } from './small-package.js';

vi.mock('node:fs', async (importOriginal) => {
  const fs = await importOriginal();
  return { ...fs, createReadStream: vi.fn(fs.createReadStream) };
});

let request: Parameters<typeof ensureCompiled>[0];

async function copyAsCompile(source) {
  const temporary = join(scratchDir(), 'model_0123.mlmodelc');
  cpSync(source, temporary, { recursive: true });
  // Lets the file clock tick, so that removing the staged link moves the weights' change time.
  await sleep(20);
  return temporary;
}

beforeEach(() => {
  request = { packagePath: smallPackage(), cacheRoot: scratchDir(), osBuild: '23F79', compile: vi.fn(copyAsCompile) };
});

const entries = () => readdirSync(join(request.cacheRoot, 'coreml/v1'));

test('the compiled model moves to a path that later calls find', async () => {
  const { path } = await ensureCompiled(request);
  expect((await ensureCompiled(request)).path).toBe(path);
  expect(request.compile).toHaveBeenCalledTimes(1);
  expect(readFileSync(join(path, 'Manifest.json'), 'utf8')).toBe('{}');
  expect(existsSync(await request.compile.mock.results[0].value)).toBe(false);
});

test('the start after staging a linked package does not hash its weights again', async () => {
  replaceWithLink(request.packagePath, WEIGHTS);
  vi.mocked(createReadStream).mockClear();
  await ensureCompiled(request);
  await ensureCompiled(request);
  expect(vi.mocked(createReadStream).mock.calls.filter(([file]) => file.endsWith('blob'))).toHaveLength(1);
});

test("a new OS build replaces this package's entry, and no other package's", async () => {
  await ensureCompiled(request);
  writeFileSync(join(request.packagePath, 'Manifest.json'), '[]');
  await ensureCompiled(request);
  await ensureCompiled({ ...request, osBuild: '24A335' });
  expect(
    entries()
      .map((name) => name.split('-')[1])
      .sort(),
  ).toEqual(['23F79', '24A335']);
});

test('a package that changes during the compile is not cached', async () => {
  const compile = (source) => {
    writeFileSync(join(source, WEIGHTS), 'more', { flag: 'a' });
    return copyAsCompile(source);
  };
  await expect(ensureCompiled({ ...request, compile })).rejects.toMatchObject({ code: 'compile_failed' });
  expect(entries()).toEqual([]);
});
