import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { listPackage } from '@electron/asar';
import { beforeAll, describe, expect, test } from 'vitest';
import { zip } from '../../fuzz/zip.mjs';
import { mustRun, run } from '../../native/support/tools.js';
import { scratchDir } from '../../support/fixtures.js';
import { exampleTests } from '../electron/example.js';
import { ELECTRON, launch } from '../electron/support.js';
import { filesIn, TOOLS, write } from './support.js';

const SLOW = 600_000;
const PLIST = '<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict></dict></plist>';
const HELPER = 'Electron.app/Contents/Frameworks/Electron Helper.app/Contents';
/** Only Electron for Linux is here. These are the files of the others that electron-builder touches. */
const ELECTRON_FILES = [
  'electron.exe',
  'resources/default_app.asar',
  'Electron.app/Contents/Info.plist',
  'Electron.app/Contents/MacOS/Electron',
  'Electron.app/Contents/Resources/default_app.asar',
  `${HELPER}/Info.plist`,
  `${HELPER}/MacOS/Electron Helper`,
];
const OWN_FILES = ['/inbox.js', '/index.html', '/main.js', '/package.json', '/page.css', '/page.js'];
const ONNXRUNTIME = 'onnxruntime-node/bin/napi-v6';
const MAC = ['--mac', 'dir:arm64'];

const archived = (resources) => listPackage(join(resources, 'app.asar'), { isPack: false });

function expectOnlyBinaries(resources, folders) {
  const binaries = archived(resources).filter((file) => /\.(node|dylib|dll|wasm|so(\.\d+)*)$/.test(file));
  const folderOf = (file) => dirname(file).slice('/node_modules/'.length);
  expect([...new Set(binaries.map(folderOf))].sort()).toEqual(folders);
  expect(binaries.filter((file) => !existsSync(join(resources, 'app.asar.unpacked', file)))).toEqual([]);
}

function expectSmall(resources) {
  const bytes = filesIn(resources).reduce((sum, file) => sum + statSync(join(resources, file)).size, 0);
  expect(bytes).toBeLessThan(190e6);
}

/** `app` is the example, with kev-serve installed from its tarball. */
export function packagedAppTests(app) {
  // The packagers are installed apart from the app.
  const env = { ...process.env, NO_UPDATE_NOTIFIER: '1', NODE_PATH: join(app, 'node_modules') };
  const resources = {
    mac: join(app, 'dist/mac-arm64/Kev Inbox.app/Contents/Resources'),
    linux: join(app, 'dist/linux-unpacked/resources'),
    win: join(app, 'dist/win-unpacked/resources'),
  };

  async function build(targets, electronDist, settings = { extends: join(app, 'electron-builder.yml') }) {
    const unsigned = { disableAsarIntegrity: true, mac: { identity: null }, win: { signAndEditExecutable: false } };
    const config = join(scratchDir(), 'config.json');
    write(config, JSON.stringify({ ...settings, electronDist, ...unsigned }));
    return run(TOOLS.electronBuilder, [...targets, '--publish', 'never', '--config', config], { cwd: app, env });
  }

  describe('by electron-builder', () => {
    let withoutAddon: object;
    beforeAll(async () => {
      const others = scratchDir();
      for (const file of ELECTRON_FILES) write(join(others, file), file.endsWith('.plist') ? PLIST : '');
      const addon = (arch) => write(join(app, `node_modules/kev-serve/prebuilds/darwin-${arch}/kev_coreml.node`), arch);
      addon('x64');
      withoutAddon = await build(MAC, others);
      addon('arm64');
      // With no list of files, it gets electron-builder's default.
      expect(
        await build(['--win', 'dir:x64'], others, { extends: 'kev-serve/electron/builder', asarUnpack: 'own/**' }),
      ).toMatchObject({
        status: 0,
      });
      expect(await build(MAC, others)).toMatchObject({ status: 0 });
      expect(await build(['--linux', 'dir:x64'], dirname(ELECTRON))).toMatchObject({ status: 0 });
    }, SLOW);

    test('for a Mac without its addon, it fails with the remedy', () => {
      const stdout = expect.stringMatching(/no Core ML addon for arm64.*native\/build-addon\.mjs/);
      expect(withoutAddon).toMatchObject({ status: 1, stdout });
    });

    test.each([
      ['mac', ['kev-serve/prebuilds/darwin-arm64', `${ONNXRUNTIME}/darwin/arm64`]],
      ['linux', [`${ONNXRUNTIME}/linux/x64`]],
      ['win', [`${ONNXRUNTIME}/win32/x64`]],
    ])('for %s it holds only the app and its own binaries, unpacked', (system, folders) => {
      const files = archived(resources[system]);
      const own = system === 'win' ? ['/.npmrc', '/library.mjs', '/ticket.json', ...OWN_FILES].sort() : OWN_FILES;
      expect(files.filter((file) => !file.startsWith('/node_modules')).sort()).toEqual(own);
      expectOnlyBinaries(resources[system], folders);
      expectSmall(resources[system]);
    });

    test('for mac it holds onnxruntime once, under the name that its binding loads', () => {
      const folder = join(resources.mac, 'app.asar.unpacked/node_modules', ONNXRUNTIME, 'darwin/arm64');
      const binding = readFileSync(join(folder, 'onnxruntime_binding.node'), 'latin1');
      const [, library] = /@rpath\/([\w.]+\.dylib)/.exec(binding);
      expect(readdirSync(folder).sort()).toEqual([library, 'onnxruntime_binding.node']);
    });

    exampleTests(() => ({ executablePath: join(resources.linux, '../kev-inbox') }));
  });

  test('by Electron Forge, with no node_modules of its own as after Vite, it answers', { timeout: SLOW }, async () => {
    const electronZipDir = scratchDir();
    const { devDependencies } = JSON.parse(readFileSync(join(app, 'package.json'), 'utf8'));
    const files = ['electron', 'resources/default_app.asar'].map((name) => [name, Buffer.of()]);
    write(join(electronZipDir, `electron-v${devDependencies.electron}-linux-x64.zip`), zip(files));
    const packagerConfig = { asar: true, electronZipDir, ignore: ['^/(?!\\w+\\.(js|json|html|css)$).'] };
    const config = `import Plugin from 'kev-serve/electron/forge';
      export default { packagerConfig: ${JSON.stringify(packagerConfig)}, plugins: [new Plugin()] };`;
    write(join(app, 'forge.config.mjs'), config);
    const PATH = `${dirname(TOOLS.nodeLts)}${delimiter}${env.PATH}`;
    await mustRun(TOOLS.electronForge, ['package'], { cwd: app, env: { ...env, PATH } });

    const packaged = join(app, 'out/Kev Inbox-linux-x64/resources');
    expectOnlyBinaries(packaged, [`${ONNXRUNTIME}/linux/x64`]);
    expectSmall(packaged);
    const { page } = await launch({ executablePath: ELECTRON, args: [join(packaged, 'app.asar')] });
    expect(await page.getByRole('button', { pressed: true }).first().textContent()).toBe('billing');
  });
}
