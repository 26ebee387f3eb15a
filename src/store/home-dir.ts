import { homedir } from 'node:os';
import { sep } from 'node:path';

/**
 * A user with no home gets the root folder, as Docker gives one. The temporary folder would be writable, but by other
 * users too, and the cache holds code.
 */
export function homeDir(): string {
  try {
    return homedir() || sep;
  } catch {
    return sep;
  }
}
