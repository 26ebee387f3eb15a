import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { extractAll } from '@electron/asar';
import { mustRun } from '../../native/support/tools.js';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { TOOLS } from './support.js';

const PLIST = '<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict></dict></plist>';
const HELPER = 'Electron.app/Contents/Frameworks/Electron Helper.app/Contents';

/** The files of Electron's own distribution that electron-builder touches, empty. */
const ELECTRON_FILES = [
  'electron',
  'electron.exe',
  'resources/default_app.asar',
  'Electron.app/Contents/Info.plist',
  'Electron.app/Contents/MacOS/Electron',
  'Electron.app/Contents/Resources/default_app.asar',
  `${HELPER}/Info.plist`,
  `${HELPER}/MacOS/Electron Helper`,
];

export const RESOURCES = {
  mac: 'dist/mac-arm64/Kev Triage.app/Contents/Resources',
  linux: 'dist/linux-unpacked/resources',
  win: 'dist/win-unpacked/resources',
};

export function write(path, content = '') {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export const filesIn = (folder) => readdirSync(folder, { recursive: true });

/** Runs the real electron-builder with the app's own settings, less the steps that need Electron's real binary. */
export async function packageApp(app) {
  const electron = scratchDir();
  for (const file of ELECTRON_FILES) write(join(electron, file), file.endsWith('.plist') ? PLIST : '');
  const settings = {
    extends: join(app, 'electron-builder.yml'),
    electronDist: electron,
    disableAsarIntegrity: true,
    mac: { identity: null },
    win: { signAndEditExecutable: false },
  };
  const config = join(scratchDir(), 'config.json');
  write(config, JSON.stringify(settings));
  const targets = ['--mac', 'dir:arm64', '--linux', 'dir:x64', '--win', 'dir:x64'];
  const env = { ...process.env, NO_UPDATE_NOTIFIER: '1' };
  await mustRun(TOOLS.electronBuilder, [...targets, '--publish', 'never', '--config', config], { cwd: app, env });
}

const DRIVER = `
  import { windows } from 'electron';
  process.type = 'browser';
  await import('./app.asar/main.js');
  const { connect } = await import('./app.asar/node_modules/kev-serve/dist/electron/renderer.js');
  Object.assign(globalThis, windows[0].globals);
  console.log(JSON.stringify(await connect().decide(process.argv[2])));
  process.exit();`;

/**
 * Runs the packaged app's main.js on the double of Electron, and asks from its window. Electron shows an archive as a
 * folder, so it is extracted under its own name, less all that Electron could not serve from there.
 */
export async function askPackagedApp(resources, request) {
  const folder = join(scratchDir(), 'Kev Triage');
  extractAll(join(resources, 'app.asar'), join(folder, 'app.asar'));
  renameSync(join(resources, 'app.asar.unpacked'), join(folder, 'app.asar.unpacked'));
  for (const file of filesIn(join(folder, 'app.asar'))) {
    if (/(\/(worker|encoder|host)\.js|\.node|models\/starter(-1)?)$/.test(file)) {
      rmSync(join(folder, 'app.asar', file), { recursive: true, force: true });
    }
  }
  cpSync(join(ROOT, 'test/electron/double'), join(folder, 'node_modules/electron'), { recursive: true });
  write(join(folder, 'driver.mjs'), DRIVER);
  return mustRun(process.execPath, ['driver.mjs', request], { cwd: folder });
}
