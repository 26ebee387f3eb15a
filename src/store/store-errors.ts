import { KevError, systemCodeOf } from '../core/errors.js';

/** Explains a system error met while writing under `folder`. Any other error passes through. */
export function explainWriteError(error: unknown, folder: string): unknown {
  if (error instanceof KevError || !(error instanceof Error && 'syscall' in error)) return error;
  const options = { details: { path: folder }, cause: error };
  const code = systemCodeOf(error);
  if (code === 'ENOSPC' || code === 'EDQUOT') {
    const remedy = 'free some space, or set KEV_CACHE_DIR to a folder on another disk';
    return new KevError('disk_full', `the disk that holds the cache folder ${folder} is full; ${remedy}`, options);
  }
  return new KevError(
    'cache_unwritable',
    `cannot write to the cache folder ${folder} (${code}); set KEV_CACHE_DIR to a writable folder`,
    options,
  );
}

/** Explains a system error met while reading `path`, a part of a package. Any other error passes through. */
export function explainReadError(error: unknown, path: string): unknown {
  if (error instanceof KevError || !(error instanceof Error && 'syscall' in error)) return error;
  return new KevError(
    'file_unreadable',
    `cannot read ${path} (${systemCodeOf(error)}); check that it exists and that you may read it`,
    { details: { path }, cause: error },
  );
}
