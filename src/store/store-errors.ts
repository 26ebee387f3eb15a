import { KevError, messageOf, systemCodeOf } from '../core/errors.js';

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new KevError('aborted', 'Loading the model was aborted.', { cause: signal.reason });
}

/** Explains a system error met while writing under `folder`. Any other error passes through. */
export function explainWriteError(error: unknown, folder: string): unknown {
  if (error instanceof KevError || !(error instanceof Error && 'syscall' in error)) return error;
  const options = { details: { path: folder }, cause: error };
  const code = systemCodeOf(error);
  if (code === 'ENOSPC' || code === 'EDQUOT') {
    const remedy = 'Free some space, or set KEV_CACHE_DIR to a folder on another disk.';
    return new KevError('disk_full', `The disk that holds the cache folder ${folder} is full. ${remedy}`, options);
  }
  return new KevError(
    'cache_unwritable',
    `Cannot write to the cache folder ${folder} (${messageOf(error)}). Set KEV_CACHE_DIR to a writable folder.`,
    options,
  );
}

/** Explains a system error met while reading `path`, a part of a package. Any other error passes through. */
export function explainReadError(error: unknown, path: string): unknown {
  if (error instanceof KevError || !(error instanceof Error && 'syscall' in error)) return error;
  return new KevError(
    'file_unreadable',
    `Cannot read ${path} (${systemCodeOf(error)}). Check that it exists and that you may read it.`,
    { details: { path }, cause: error },
  );
}
