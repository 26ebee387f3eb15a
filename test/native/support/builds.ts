import { join } from 'node:path';
import { scratchDir } from '../../support/fixtures.js';
import { macBuildSettings } from './gyp.js';
import { sharedFolder } from './shared.js';
import { ADDON_API, DOUBLE, NATIVE, SDK, sourcesIn, withFault } from './sources.js';
import { ASAN_RUNTIME, GCC_HEADERS, GNUSTEP_HEADERS, mustRun, NODE_HEADERS } from './tools.js';

export const WARNINGS = ['-Wall', '-Wextra', '-Werror'];

const BLOCKS_AND_STRINGS = ['-fblocks', '-fconstant-string-class=NSConstantString'];

/** What Objective-C++ needs on Linux, beyond its flags on a Mac. double/arc_bridge.cc supplies the runtime. */
export const LINUX_OBJC = [
  ...BLOCKS_AND_STRINGS,
  ...['-fobjc-runtime=gnustep-1.9', '-Xclang', '-fobjc-dispatch-method=legacy', '-isystem', SDK],
];

const DOUBLE_OBJC = [
  ...BLOCKS_AND_STRINGS,
  ...['-fobjc-runtime=gcc', '-fobjc-exceptions', '-fexceptions', '-I', DOUBLE, '-idirafter', GCC_HEADERS],
  ...['-isystem', GNUSTEP_HEADERS, '-isystem', NODE_HEADERS, '-Wno-unused-parameter'],
  // The public classes leave their methods to private subclasses and categories.
  ...['-Wno-incomplete-implementation', '-Wno-objc-property-implementation', '-Wno-protocol'],
  '-Wno-objc-protocol-method-implementation',
];

const FLAVOURS = {
  plain: { flags: ['-O2'], env: {} },
  sanitized: {
    flags: ['-gline-tables-only', '-fsanitize=address,undefined', '-fno-sanitize-recover=all', '-shared-libasan'],
    // Node and GNUstep keep memory until exit. The double's count of live objects finds the addon's leaks instead.
    env: { LD_PRELOAD: ASAN_RUNTIME, ASAN_OPTIONS: 'detect_leaks=0:symbolize=0' },
  },
};

export const FLAVOUR_NAMES = Object.keys(FLAVOURS);

export async function buildDouble() {
  const folder = await sharedFolder('double', async (target) => {
    const sources = sourcesIn(DOUBLE);
    for (const name of sources) {
      const language = name.endsWith('.m') ? DOUBLE_OBJC : ['-std=c++17'];
      await mustRun('clang', ['-c', '-fPIC', '-O1', ...WARNINGS, ...language, join(DOUBLE, name)], { cwd: target });
    }
    const libraries = ['-Wl,--no-as-needed', '-lBlocksRuntime', '-lgnustep-base', '-lobjc', '-Wl,-z,nodelete'];
    await mustRun('clang++', ['-shared', ...sources.map(objectOf), '-o', 'double.so', ...libraries], { cwd: target });
  });
  return join(folder, 'double.so');
}

/** Without `nodelete`, ending the only worker that loaded the addon unmaps code that the runtime still points at. */
export function linkToDouble(double) {
  return [double, '-Wl,--wrap=__objc_exec_class', '-Wl,-z,nodelete'];
}

function objectOf(source) {
  return source.replace(/\.\w+$/, '.o');
}

async function compile(source, flavour, cwd) {
  const { defines } = await macBuildSettings();
  const language = source.endsWith('.mm') ? ['-fobjc-arc', ...LINUX_OBJC] : [];
  const includes = ['-isystem', ADDON_API, '-isystem', NODE_HEADERS];
  const flags = ['-c', '-fPIC', '-std=c++17', ...FLAVOURS[flavour].flags, ...defines, ...language, ...includes];
  await mustRun('clang++', [...flags, source], { cwd });
}

async function link(objects, flavour, cwd) {
  const flags = [...FLAVOURS[flavour].flags, ...linkToDouble(await buildDouble())];
  await mustRun('clang++', ['-shared', ...objects, '-o', 'addon.node', ...flags], { cwd });
}

async function describeBuild(folder, flavour) {
  const paths = { KEV_COREML_ADDON: join(folder, 'addon.node'), COREML_DOUBLE_LIBRARY: await buildDouble() };
  return { folder, env: { ...FLAVOURS[flavour].env, ...paths } };
}

/** The unmodified addon, linked to the double. `env` makes a process use it. */
export async function buildAddon(flavour = 'plain') {
  const folder = await sharedFolder(flavour, async (target) => {
    for (const name of sourcesIn(NATIVE)) await compile(join(NATIVE, name), flavour, target);
    await link(sourcesIn(NATIVE).map(objectOf), flavour, target);
  });
  return describeBuild(folder, flavour);
}

/** The sanitized addon with a fault planted in one source file. */
export async function buildFaultyAddon(file, ...edits) {
  const sound = await buildAddon('sanitized');
  const folder = scratchDir();
  await compile(join(withFault(NATIVE, file, ...edits), file), 'sanitized', folder);
  const objects = sourcesIn(NATIVE).map((name) => join(name === file ? folder : sound.folder, objectOf(name)));
  await link(objects, 'sanitized', folder);
  return describeBuild(folder, 'sanitized');
}
