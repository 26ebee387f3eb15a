import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureEntry } from './cache-entry.js';

/** Remembers the result of a slow, deterministic check under `key`. Two processes that start together check once. */
export async function rememberedVerdict<Verdict>(
  cacheRoot: string,
  key: string,
  check: () => Promise<Verdict>,
  signal?: AbortSignal,
): Promise<Verdict> {
  const file = (folder: string): string => join(folder, 'verdict.json');
  const entry = await ensureEntry({
    path: join(cacheRoot, 'verdicts', 'v1', key),
    build: async (folder) => writeFile(file(folder), JSON.stringify(await check())),
    signal,
  });
  return JSON.parse(await readFile(file(entry.path), 'utf8'));
}
