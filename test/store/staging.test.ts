import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { copyFile, link } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { readPackage } from '../../dist/mlpackage/package.js';
import { WEIGHT_FILE } from '../../dist/store/package-tree.js';
import { stagePackage } from '../../dist/store/staging.js';
import { ROOT, scratchDir } from '../support/fixtures.js';
import { replaceWithLink, smallPackage, WEIGHTS } from './small-package.js';

vi.mock('node:fs/promises', async (importOriginal) => {
  const fs = await importOriginal();
  return { ...fs, copyFile: vi.fn(fs.copyFile), link: vi.fn(fs.link) };
});
afterEach(() => vi.resetAllMocks());

function expectRealCopy(staged, original) {
  expect(staged).toMatch(/\.mlpackage$/);
  const names = readdirSync(staged, { recursive: true });
  expect(['.', ...names].filter((name) => lstatSync(join(staged, name)).isSymbolicLink())).toEqual([]);
  for (const name of ['Manifest.json', WEIGHTS]) {
    expect(readFileSync(join(staged, name)).equals(readFileSync(join(original, name)))).toBe(true);
  }
}

/** As on macOS, whatever disk the tests run on. */
async function withoutCloning() {
  const { copyFile: copy } = await vi.importActual('node:fs/promises');
  vi.mocked(copyFile).mockImplementation((from, to, mode) =>
    mode === constants.COPYFILE_FICLONE_FORCE ? Promise.reject(new Error('ENOSYS')) : copy(from, to),
  );
}

test('a regular package is used in place, even under a linked folder', async () => {
  const parent = join(scratchDir(), 'parent');
  symlinkSync(join(smallPackage(), '..'), parent);
  const [path, scratch] = [join(parent, 'model.mlpackage'), scratchDir()];
  expect(await stagePackage({ packagePath: path }, scratch)).toBe(path);
  expect(readdirSync(scratch)).toEqual([]);
});

test.each(['Manifest.json', WEIGHTS, 'Data', '.'])('a link at %s is replaced by real files', async (name) => {
  const path = smallPackage();
  replaceWithLink(path, name);
  expectRealCopy(await stagePackage({ packagePath: `${path}/` }, scratchDir()), path);
});

test('a package without the extension gets one, and keeps its empty folders', async () => {
  const path = smallPackage('download');
  mkdirSync(join(path, 'empty'));
  const staged = await stagePackage({ packagePath: path }, scratchDir());
  expectRealCopy(staged, path);
  expect(readdirSync(staged)).toContain('empty');
});

test('weights are hard-linked where they cannot be cloned, and small files are copied', async () => {
  await withoutCloning();
  const path = smallPackage();
  const blobs = [WEIGHTS, 'Manifest.json'].map((name) => replaceWithLink(path, name));
  await stagePackage({ packagePath: path }, scratchDir());
  expect(blobs.map((blob) => statSync(blob).nlink)).toEqual([2, 1]);
});

test('weights are copied where they cannot be linked either', async () => {
  await withoutCloning();
  vi.mocked(link).mockRejectedValue(new Error('EXDEV'));
  const path = smallPackage();
  const blob = replaceWithLink(path, WEIGHTS);
  expectRealCopy(await stagePackage({ packagePath: path }, scratchDir()), path);
  expect(statSync(blob).nlink).toBe(1);
});

test('a dangling link is named, with its target', async () => {
  const path = smallPackage();
  rmSync(replaceWithLink(path, WEIGHTS));
  await expect(stagePackage({ packagePath: path }, scratchDir())).rejects.toMatchObject({
    code: 'dangling_link',
    message: expect.stringMatching(/weight\.bin is a link to \.\..*blob, which does not exist/),
  });
});

test.each([
  ['itself', 'loop'],
  ['a folder above it', '..'],
])('a link to %s is named as a loop', async (_, target) => {
  const path = smallPackage();
  symlinkSync(target, join(path, 'Data', 'loop'));
  await expect(stagePackage({ packagePath: path }, scratchDir())).rejects.toMatchObject({
    code: 'dangling_link',
    message: expect.stringContaining(`${join(path, 'Data', 'loop')} is a link that leads round in a loop`),
  });
});

test('a missing package is named', async () => {
  const path = join(scratchDir(), 'absent.mlpackage');
  await expect(stagePackage({ packagePath: path }, scratchDir())).rejects.toMatchObject({
    code: 'file_unreadable',
    details: { path },
  });
});

test("a package that borrows its weights is staged whole, with the lender's file", async () => {
  const [lender, packagePath] = [
    join(ROOT, 'models/starter-1/starter_w8_L256_options32.mlpackage'),
    join(ROOT, 'models/starter/topics.mlpackage'),
  ];
  // A copy, because a new hard link makes the bundled file look changed to other tests.
  const weightsPath = join(scratchDir(), 'weight.bin');
  copyFileSync(join(lender, WEIGHT_FILE), weightsPath);
  const staged = await stagePackage({ packagePath, weightsPath }, scratchDir());
  expect(lstatSync(join(staged, WEIGHT_FILE)).size).toBe(28_503_616);
  expect((await readPackage({ packagePath: staged })).blobs.size).toBeGreaterThan(100);
});
