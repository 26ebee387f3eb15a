import {
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { ROOT, scratchDir } from '../support/fixtures.js';
import { buildAddon, buildDouble } from './support/builds.js';
import { newMachine } from './support/double.js';
import { pretendMacEnv } from './support/pretend-mac.js';
import { describeNative, mustRun, NODE_HEADERS, run } from './support/tools.js';

const PREBUILD = `prebuilds/darwin-${process.arch}/kev_coreml.node`;
const LOCAL_BUILD = 'build/Release/kev_coreml.node';
const WORKS = { phases: [], devices: 3 };

const PROBE = `
  const { listComputeDevices } = await import(process.argv[1]);
  const phases = [];
  const outcome = await listComputeDevices({ onPhase: (phase) => phases.push(phase) }).then(
    (devices) => ({ phases, devices: devices.length }),
    ({ code, message }) => ({ code, message }),
  );
  console.log(JSON.stringify(outcome));`;

function place(source, target) {
  mkdirSync(dirname(target), { recursive: true });
  cpSync(source, target, { recursive: true });
}

/** kev-serve as a package manager would leave it: no binding.gyp, and its dependencies a level up. */
function install(name = 'kev serve') {
  const folder = join(scratchDir(), 'my projects');
  for (const part of ['dist', 'native', 'package.json']) place(join(ROOT, part), join(folder, name, part));
  mkdirSync(join(folder, 'node_modules'));
  for (const dependency of readdirSync(join(ROOT, 'node_modules'))) {
    const [from, to] = [ROOT, folder].map((base) => join(base, 'node_modules', dependency));
    // Node would follow a link out of the folder with the space, and node-gyp's own path ends up in the makefile.
    if (dependency === 'node-gyp') place(from, to);
    else symlinkSync(from, to);
  }
  return join(folder, name);
}

/** Node where fnm and Herd put it on a Mac: under a folder with a space in its name. */
function nodeUnderSpace() {
  const prefix = join(scratchDir(), 'Application Support');
  const node = join(prefix, 'bin/node');
  place(NODE_HEADERS, join(prefix, 'include/node'));
  mkdirSync(dirname(node));
  try {
    linkSync(process.execPath, node);
  } catch {
    cpSync(process.execPath, node);
  }
  return node;
}

async function newMac() {
  const machine = newMachine({ env: await pretendMacEnv() });
  return { ...machine.env, KEV_CACHE_DIR: join(machine.home, 'Library Caches') };
}

/** Parsing all of stdout also shows that no tool wrote to it. */
async function probe(root, env, node = process.execPath) {
  const module = pathToFileURL(join(root, 'dist/backends/coreml-loading.js')).href;
  const options = { env: { ...process.env, COREML_DOUBLE_FAULTS: 'quiet', ...env } };
  const { stdout, stderr } = await run(node, ['--input-type=module', '-e', PROBE, module], options);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

function unavailable(message) {
  return { code: 'engine_unavailable', message: expect.stringMatching(message) };
}

describeNative('finding the addon', () => {
  const soundAddon = async () => (await buildAddon()).env.KEV_COREML_ADDON;

  it('refuses off macOS', async () => {
    expect(await probe(ROOT, {})).toEqual(unavailable(/only on macOS, and this is linux/));
  });

  it.each([
    ['22.6.0', 'macOS 13'],
    ['19.6.0', 'macOS 10.15'],
  ])('refuses Darwin %s', async (darwin, name) => {
    const outcome = await probe(ROOT, { ...(await newMac()), FAKE_MAC_DARWIN: darwin });
    expect(outcome).toEqual(unavailable(`needs macOS 14 or later, and this is ${name};`));
  });

  it('explains a KEV_COREML_ADDON that is missing, or is some other addon', async () => {
    const missing = await probe(ROOT, { KEV_COREML_ADDON: join(scratchDir(), 'none.node') });
    expect(missing).toEqual(unavailable(/cannot load .*none\.node.*unset KEV_COREML_ADDON/));
    const other = await probe(ROOT, { KEV_COREML_ADDON: await buildDouble() });
    expect(other).toEqual(unavailable(/is not the Core ML addon of this kev-serve version/));
  });

  it('takes a local build, and prefers a prebuild to it', async () => {
    const root = install();
    const mac = await newMac();
    place(await soundAddon(), join(root, LOCAL_BUILD));
    expect(await probe(root, mac)).toEqual(WORKS);

    place(join(ROOT, 'package.json'), join(root, PREBUILD));
    expect(await probe(root, mac)).toEqual(unavailable(/cannot load .*prebuilds/));
    place(await soundAddon(), join(root, PREBUILD));
    expect(await probe(root, mac)).toEqual(WORKS);
  });

  it("looks beside an Electron app's archive, and never builds inside one", async () => {
    const root = install('app.asar/kev-serve');
    const mac = await newMac();
    expect(await probe(root, mac)).toEqual(unavailable(/packaged without the Core ML addon/));
    place(await soundAddon(), join(root.replace('app.asar', 'app.asar.unpacked'), PREBUILD));
    expect(await probe(root, mac)).toEqual(WORKS);
  });

  describe('by building it on first use', () => {
    it("runs the Mac's makefile once for two processes, with spaces in every path", async () => {
      const [root, mac, node] = [install(), await newMac(), nodeUnderSpace()];
      const env = { ...mac, npm_config_debug: 'true' };
      const outcomes = await Promise.all([probe(root, env, node), probe(root, env, node)]);
      expect(outcomes).toEqual(expect.arrayContaining([{ ...WORKS, phases: ['building'] }, WORKS]));
      expect(readdirSync(join(mac.KEV_CACHE_DIR, 'addon/v1'))).toHaveLength(1);
      expect(existsSync(join(root, 'build'))).toBe(false);

      const withoutTools = { ...mac, FAKE_MAC_WITHOUT_TOOLS: '1' };
      expect(await probe(root, withoutTools)).toEqual(WORKS);
      writeFileSync(join(root, 'native/model.h'), '// A new version\n', { flag: 'a' });
      expect(await probe(root, withoutTools)).toEqual(unavailable(/install them with xcode-select --install/));
    }, 300_000);

    it('replaces a prebuild with a new file, never in place', async () => {
      const [root, mac] = [install(), await newMac()];
      place(join(ROOT, 'package.json'), join(root, PREBUILD));
      const { ino } = statSync(join(root, PREBUILD));
      await mustRun(process.execPath, [join(root, 'native/build-addon.mjs')], { env: { ...process.env, ...mac } });
      expect(statSync(join(root, PREBUILD)).ino).not.toBe(ino);
      expect(readdirSync(dirname(join(root, PREBUILD)))).toEqual(['kev_coreml.node']);
      expect(await probe(root, mac)).toEqual(WORKS);
    }, 300_000);

    it('does not repeat a failed build for an hour, unless the tools change or doctor asks', async () => {
      const [root, mac] = [install(), await newMac()];
      const broken = { ...mac, FAKE_MAC_ERROR: "v8.h:21:10: fatal error: 'memory' file not found" };
      const log = join(mac.KEV_CACHE_DIR, 'addon/v1/failed-build.log');
      const hasBuilt = async (action) => {
        const before = statSync(log).mtimeMs;
        await action();
        return statSync(log).mtimeMs !== before;
      };
      const first = await probe(root, broken);
      expect(first).toEqual(unavailable(/'memory' file not found.*delete and reinstall them \(sudo rm -rf /));
      expect(await hasBuilt(async () => expect(await probe(root, broken)).toEqual(first))).toBe(false);

      const doctor = [join(ROOT, 'dist/cli/main.js'), 'doctor', '--engine', 'coreml'];
      expect(await hasBuilt(() => run(process.execPath, doctor, { env: { ...process.env, ...broken } }))).toBe(true);
      const past = new Date(Date.now() - 61 * 60_000);
      utimesSync(log, past, past);
      expect(await hasBuilt(() => probe(root, broken))).toBe(true);
      expect(await hasBuilt(() => probe(root, { ...broken, DEVELOPER_DIR: scratchDir() }))).toBe(true);
    });

    it("quotes the compiler's first error, and keeps the log", async () => {
      const [root, mac] = [install(), await newMac()];
      for (const header of ['tensor.h', 'job.h']) writeFileSync(join(root, 'native', header), '#include <absent>\n');
      const outcome = await probe(root, mac);
      expect(outcome).toEqual(unavailable(/^[^\n]*'absent' file not found[^\n]*xcode-select --install[^\n]*$/));
      expect(readFileSync(/full log: (.*?)\)/.exec(outcome.message)[1], 'utf8')).toContain('gyp ERR!');
    });
  });
});
