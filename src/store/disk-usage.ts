import { lstat, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** Undefined unless `path` is a file, or a link that leads to one. */
export async function fileSize(path: string): Promise<number | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? stats.size : undefined;
}

/** Empty for a folder that is missing or cannot be read. */
export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).sort();
}

/** The size of a file, or of all files in a folder. Links are not followed. */
export async function bytesUnder(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let total = 0;
  for (const name of await namesIn(path)) total += await bytesUnder(join(path, name));
  return total;
}
