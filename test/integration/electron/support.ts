import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { _electron } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { hasTool } from '../../support/tools.js';

const DOWNLOADED = join(ROOT, 'node_modules/electron/path.txt');

/** Electron's own download, if `npx install-electron` has fetched it. */
export const ELECTRON = existsSync(DOWNLOADED)
  ? join(DOWNLOADED, '../dist', readFileSync(DOWNLOADED, 'utf8'))
  : join(process.env.KEV_TOOLS_DIR ?? join(tmpdir(), 'kev-serve-tools'), 'electron/electron');

export const hasElectron = () => hasTool(existsSync(ELECTRON), 'Electron, from .ci/install-electron');

/** A copy of the example, which uses this checkout. */
export function unpackagedExample() {
  const folder = scratchDir();
  cpSync(join(ROOT, 'examples/electron'), folder, { recursive: true, filter: (path) => !/node_modules$/.test(path) });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/kev-serve'));
  return { executablePath: ELECTRON, args: [folder] };
}

async function newDisplay() {
  if (process.platform !== 'linux') return {};
  const server = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'], { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void server.kill());
  return { DISPLAY: `:${String((await once(server.stdout, 'data'))[0]).trim()}` };
}

/** Starts an app until the test ends. `userData` is where it keeps its files. */
export async function launch({ executablePath, args = [] }, { userData = scratchDir(), env = {} } = {}) {
  const app = await _electron.launch({
    executablePath,
    args: [...args, `--user-data-dir=${userData}`, '--disable-gpu', '--disable-background-networking'],
    env: { ...process.env, ...(await newDisplay()), ...env },
    timeout: 100_000,
  });
  onTestFinished(() => app.close());
  const page = await app.firstWindow();
  page.setDefaultTimeout(100_000);
  return { app, page };
}

/** Gives the page `kev`, as its own script has it. */
export const connectIn = (page) =>
  page.evaluate(`import('./node_modules/kev-serve/dist/electron/renderer.js').then(({ connect }) => {
    globalThis.kev = connect();
  })`);
