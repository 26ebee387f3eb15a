import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { LARGE_FILE_BYTES } from '../../dist/store/package-tree.js';
import { scratchDir } from '../support/fixtures.js';

export const WEIGHTS = 'Data/weights/weight.bin';

/** A package in name only: one small file, and one that counts as large. */
export function smallPackage(name = 'model.mlpackage') {
  const path = join(scratchDir(), name);
  mkdirSync(dirname(join(path, WEIGHTS)), { recursive: true });
  writeFileSync(join(path, 'Manifest.json'), '{}');
  writeFileSync(join(path, WEIGHTS), Buffer.alloc(LARGE_FILE_BYTES, 1));
  return path;
}

/** Moves part of a package elsewhere, and leaves a relative link to it. Returns where it went. */
export function replaceWithLink(packagePath, name) {
  const [link, blob] = [join(packagePath, name), join(scratchDir(), 'blob')];
  renameSync(link, blob);
  symlinkSync(relative(dirname(link), blob), link);
  return blob;
}
