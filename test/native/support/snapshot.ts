import { copyFileSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { scratchDir } from '../../support/fixtures.js';

/** A folder as the Hub cache stores it: each file is a relative link to a blob. Returns the snapshot's path. */
export function hubSnapshotOf(folder, name = '') {
  const repo = join(scratchDir(), 'models--org--model');
  const snapshot = join(repo, 'snapshots/0123abc', name);
  mkdirSync(join(repo, 'blobs'), { recursive: true });
  const files = readdirSync(folder, { recursive: true }).filter((file) => statSync(join(folder, file)).isFile());
  for (const [index, file] of files.entries()) {
    const [blob, link] = [join(repo, 'blobs', `blob${index}`), join(snapshot, file)];
    copyFileSync(join(folder, file), blob);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(relative(dirname(link), blob), link);
  }
  return snapshot;
}
