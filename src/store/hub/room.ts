import { mkdir, statfs } from 'node:fs/promises';
import { sum } from '../../core/probabilities.js';
import { byteSize } from '../../core/wording.js';
import { fileSize } from '../disk-usage.js';
import { isWithin, type ModelFiles } from '../model-layout.js';
import { diskFull } from './failures.js';
import type { RemoteFile } from './hub-api.js';
import type { RepoCache } from './layout.js';

// What a model will take, known before any of it is downloaded.

/** Throws unless the cache's disk has room for all that is left to fetch of these files. */
export async function requireRoom(cache: RepoCache, files: readonly RemoteFile[]): Promise<void> {
  const blobs = [...new Map(files.map((file) => [file.etag, file])).values()];
  const left = await Promise.all(
    blobs.map(async ({ path, etag, size }) => {
      const kept = (await fileSize(cache.blob(etag))) ?? (await fileSize(cache.partial(etag))) ?? 0;
      return { path, bytes: Math.max(0, size - kept) };
    }),
  );
  const [largest] = left.sort((a, b) => b.bytes - a.bytes);
  if (!largest) return;
  await mkdir(cache.folder, { recursive: true });
  const disk = await statfs(cache.folder).catch(() => undefined);
  // Some network file systems report no size at all.
  if (!disk?.blocks) return;
  const [free, needed] = [disk.bavail * disk.bsize, sum(left.map(({ bytes }) => bytes))];
  if (needed <= free) return;
  const inAll = needed > largest.bytes ? `, or ${byteSize(needed)} with the model's other files` : '';
  throw diskFull(
    cache.root,
    `has ${byteSize(free)} free, and ${largest.path} needs ${byteSize(largest.bytes)}${inAll}`,
  );
}

/** Zero for a model whose family gives no estimate. */
export function portableMemoryFor(model: ModelFiles, files: readonly RemoteFile[]): number {
  const bytesOf = (name: string): number =>
    sum(files.filter(({ path }) => isWithin(name, path)).map(({ size }) => size));
  return (model.portableMemoryPerByte ?? 0) * Math.max(...model.packages.map(bytesOf));
}
