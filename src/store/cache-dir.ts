import { isAbsolute, join, resolve } from 'node:path';
import { homeDir } from './home-dir.js';

/** The folder for everything derived from a model. It may not exist yet, and is always safe to delete. */
export function cacheDir(override?: string): string {
  const chosen = override || process.env.KEV_CACHE_DIR;
  return chosen ? resolve(chosen) : join(userCacheDir(), 'kev-serve');
}

function userCacheDir(): string {
  if (process.platform === 'darwin') return join(homeDir(), 'Library', 'Caches');
  if (process.platform === 'win32') return process.env.LOCALAPPDATA || join(homeDir(), 'AppData', 'Local');
  // The XDG specification says to ignore a relative path.
  const xdg = process.env.XDG_CACHE_HOME;
  return xdg && isAbsolute(xdg) ? xdg : join(homeDir(), '.cache');
}
