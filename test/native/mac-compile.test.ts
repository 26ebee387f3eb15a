// Compiles the addon to Mach-O with node-gyp's own flags, libc++ and macOS's C headers. The frameworks' headers are
// stand-ins, so the objects are never linked or shipped.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchDir } from '../support/fixtures.js';
import { WARNINGS } from './support/builds.js';
import { macBuildSettings } from './support/gyp.js';
import { ADDON_API, NATIVE, SDK, sourcesIn, withFault } from './support/sources.js';
import { CLANG_RESOURCES, describeNative, LIBCXX_HEADERS, MACOS_HEADERS, NODE_HEADERS, run } from './support/tools.js';

// A static with a destructor can be torn down at exit while one of Core ML's threads still needs it.
const STRICTER = [...WARNINGS, '-Wunused-parameter', '-Wunguarded-availability', '-Wexit-time-destructors'];

async function compileForMac(file, { native = NATIVE, sdk = SDK, extra = [] } = {}) {
  const { defines, cxx, objcxx } = await macBuildSettings();
  // -arch needs Apple's driver. The rest only costs time.
  const flags = (file.endsWith('.mm') ? objcxx : cxx).filter((flag) => !/^-(arch |O3|gdwarf)/.test(flag));
  const folders = [sdk, ADDON_API, NODE_HEADERS, LIBCXX_HEADERS, join(CLANG_RESOURCES, 'include'), MACOS_HEADERS];
  const includes = [
    '-nostdinc',
    '-Wno-unused-command-line-argument',
    ...folders.flatMap((folder) => ['-isystem', folder]),
  ];
  const output = join(scratchDir(), 'output');
  const args = ['-target', 'arm64-apple-macos', ...defines, ...flags, ...STRICTER, ...includes, ...extra];
  return { ...(await run('clang++', ['-c', ...args, join(native, file), '-o', output])), output };
}

describeNative('compiling for arm64 macOS 14', () => {
  it.each(sourcesIn(NATIVE))('%s gives a Mach-O object, without a warning', async (file) => {
    const { stderr, output } = await compileForMac(file);
    expect(stderr).toBe('');
    const header = readFileSync(output);
    expect([header.readUInt32LE(0), header.readUInt32LE(4)]).toEqual([0xfeedfacf, 0x0100000c]);
  });

  it('refers to the 14.4 class weakly, so that the addon loads on 14.0', async () => {
    const { output } = await compileForMac('compute_plan.mm', { extra: ['-S', '-emit-llvm'] });
    expect(readFileSync(output, 'utf8')).toContain('@"OBJC_CLASS_$_MLComputePlan" = extern_weak');
  });

  it("catches by libc++'s own type information, where -fno-rtti would make a private copy", async () => {
    const typeInfo = async (extra) => {
      const { output } = await compileForMac('objc_support.mm', { extra: ['-S', '-emit-llvm', ...extra] });
      return /^@_ZTISt9exception = (\w+)/m.exec(readFileSync(output, 'utf8'))[1];
    };
    expect(await typeInfo([])).toBe('external');
    expect(await typeInfo(['-fno-rtti'])).toBe('linkonce_odr');
  });

  it('compiles with an SDK that has no compute plan', async () => {
    const sdk = join(scratchDir(), 'sdk');
    cpSync(SDK, sdk, { recursive: true });
    rmSync(join(sdk, 'CoreML/MLComputePlan.h'));
    expect(await compileForMac('compute_plan.mm', { sdk })).toMatchObject({ status: 0, stderr: '' });
  });

  it.each([
    [
      'a 14.4 API without @available',
      'compute_plan.mm',
      ['if (@available(macOS 14.4, *))', ''],
      /macOS 14\.4 or newer/,
    ],
    [
      'an undeclared selector',
      'model.mm',
      ['predictionFromFeatures:', 'predictionFromFeature:'],
      /no visible @interface/,
    ],
    [
      'a static with a destructor',
      'model.mm',
      ['struct Model::Loaded', 'std::string name; $&'],
      /exit-time destructor/,
    ],
  ])('refuses %s', async (_, file, edit, complaint) => {
    const { status, stderr } = await compileForMac(file, { native: withFault(NATIVE, file, edit) });
    expect(stderr).toMatch(complaint);
    expect(status).toBe(1);
  });

  it('refuses to compile without ARC', async () => {
    expect((await compileForMac('model.mm', { extra: ['-fno-objc-arc'] })).stderr).toContain('with -fobjc-arc');
  });
});
