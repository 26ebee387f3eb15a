import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { cacheDir } from '../../dist/store/cache-dir.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('an argument beats KEV_CACHE_DIR, and both are made absolute', () => {
  vi.stubEnv('KEV_CACHE_DIR', 'from-env');
  expect(cacheDir()).toBe(resolve('from-env'));
  expect(cacheDir('given')).toBe(resolve('given'));
});

test.each([
  ['darwin', { XDG_CACHE_HOME: '/xdg' }, join(homedir(), 'Library', 'Caches')],
  ['linux', { XDG_CACHE_HOME: '/xdg' }, '/xdg'],
  ['linux', { XDG_CACHE_HOME: 'relative' }, join(homedir(), '.cache')],
  ['win32', { LOCALAPPDATA: '/local' }, '/local'],
  ['win32', { LOCALAPPDATA: '' }, join(homedir(), 'AppData', 'Local')],
])('on %s with %o it lies in the user cache folder', (platform, variables, folder) => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  for (const [name, value] of Object.entries({ KEV_CACHE_DIR: '', ...variables })) vi.stubEnv(name, value);
  expect(cacheDir()).toBe(join(folder, 'kev-serve'));
});
