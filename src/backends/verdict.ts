import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { KevError } from '../core/errors.js';
import { ensureEntry } from '../store/cache-entry.js';
import type { BackendOptions } from './backend.js';

/** What a slow check found, from the cache. Where that cannot be written, the check runs at every start. */
export function cachedVerdict<Verdict>(
  name: string,
  check: () => Promise<Verdict>,
  { cacheDir, signal }: BackendOptions,
  onUncached?: (reason: string) => void,
): Promise<Verdict> {
  const file = (folder: string): string => join(folder, 'verdict.json');
  return ensureEntry({
    path: join(cacheDir, 'verdicts', 'v1', name),
    build: async (folder) => writeFile(file(folder), JSON.stringify(await check())),
    signal,
  }).then(
    async (entry) => JSON.parse(await readFile(file(entry.path), 'utf8')),
    (error) => {
      if (!(error instanceof KevError && ['cache_unwritable', 'disk_full'].includes(error.code))) throw error;
      onUncached?.(error.message);
      return check();
    },
  );
}
