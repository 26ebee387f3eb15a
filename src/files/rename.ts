import fs from 'stubborn-fs';

const TIMEOUT_MS = 10_000;

/** Node's `rename`, tried again while a file is in use. On Windows, a virus scanner or an indexer holds new files briefly. */
export function rename(from: string, to: string): Promise<void> {
  return fs.retry.rename({ timeout: TIMEOUT_MS })(from, to);
}
