import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KevError, systemCodeOf } from '../../core/errors.js';
import type { EngineName } from '../../core/options.js';
import { withLock } from '../../files/lock.js';

/**
 * A cold load needs an empty cache, and the user's own is left as it is. Core ML keeps a copy in a cache of its own
 * for each path that it has loaded from, so it always gets the same folder, and two doctors take turns at it.
 */
export async function withEmptyCache<Result>(
  engine: EngineName,
  signal: AbortSignal | undefined,
  use: (cacheDir: string) => Promise<Result>,
): Promise<Result> {
  const name = `kev-serve-doctor-${engine === 'coreml' ? (process.getuid?.() ?? 0) : randomUUID()}`;
  const folder = join(tmpdir(), name);
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  return withLock(join(tmpdir(), `.${name}.lock`), signal, async () => {
    // Made anew, so that it is neither a killed run's nor another user's.
    await remove();
    await mkdir(folder, { mode: 0o700 });
    return use(folder).finally(remove);
  }).catch((cause) => {
    if (!(cause instanceof Error && 'path' in cause && String(cause.path).includes(name))) throw cause;
    const message = `cannot make a folder in ${tmpdir()} (${systemCodeOf(cause)}); set TMPDIR to a writable folder`;
    throw new KevError('cache_unwritable', message, { cause });
  });
}
