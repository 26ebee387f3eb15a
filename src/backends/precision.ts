import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { KevError } from '../core/errors.js';
import type { Precision } from '../core/options.js';
import { inOwnWorker } from '../engine/onnx/client.js';
import { ensureEntry } from '../store/cache-entry.js';
import type { BackendOptions } from './backend.js';

/** int8, unless it is no faster than fp32 on this processor. The verdict is kept, so that every start chooses alike. */
export async function int8UnlessSlower({ cacheDir, signal, notify }: BackendOptions): Promise<Precision> {
  const measure = (): Promise<number> => inOwnWorker((worker) => worker.call('int8TimeShare', undefined));
  const processor = createHash('sha256').update(`${process.arch} ${cpus()[0]?.model}`).digest('hex');
  const file = (folder: string): string => join(folder, 'verdict.json');
  const share: number = await ensureEntry({
    path: join(cacheDir, 'verdicts', 'v1', `${processor}-int8`),
    build: async (folder) => writeFile(file(folder), JSON.stringify(await measure())),
    signal,
  }).then(
    async (entry) => JSON.parse(await readFile(file(entry.path), 'utf8')),
    (error) => {
      // A read-only cache may still hold int8 weights, written on another machine.
      if (!(error instanceof KevError && ['cache_unwritable', 'disk_full'].includes(error.code))) throw error;
      return measure();
    },
  );
  if (share < 1) return 'int8';
  notify('precision int8 runs as fp32, because integer products are no faster on this processor');
  return 'fp32';
}
