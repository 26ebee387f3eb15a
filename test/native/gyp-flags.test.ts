import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchDir } from '../support/fixtures.js';
import { copyProject, macBuildSettings, NODE_GYP } from './support/gyp.js';
import { NATIVE, sourcesIn, withFault } from './support/sources.js';
import { describeNative, mustRun, NODE_PREFIX } from './support/tools.js';

const CXX = ['-arch arm64', '-mmacosx-version-min=14.0', '-std=c++17', '-stdlib=libc++', '-fvisibility=hidden'];

const REQUIRED = {
  objects: sourcesIn(NATIVE).map((name) => name.replace(/\.\w+$/, '.o')),
  defines: [
    '-DNAPI_VERSION=8',
    '-DNAPI_CPP_EXCEPTIONS',
    '-DNODE_API_NO_EXTERNAL_BUFFERS_ALLOWED',
    '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
  ],
  cxx: CXX,
  objcxx: [...CXX, '-fobjc-arc'],
  link: ['-framework CoreML', '-framework Foundation', '-mmacosx-version-min=14.0', '-undefined dynamic_lookup'],
};
const FORBIDDEN = ['-fno-exceptions', '-fno-rtti'];

function problemsWith(settings) {
  const actual = { ...settings, objects: settings.objects.map((path) => basename(path)) };
  const missing = Object.entries(REQUIRED).flatMap(([group, flags]) =>
    flags.filter((flag) => !actual[group].includes(flag)).map((flag) => `${group} lacks ${flag}`),
  );
  return [...missing, ...FORBIDDEN.filter((flag) => actual.objcxx.includes(flag)).map((flag) => `has ${flag}`)];
}

describeNative('binding.gyp', () => {
  it('gives a Mac every flag that the addon depends on', async () => {
    expect(problemsWith(await macBuildSettings())).toEqual([]);
  });

  it('is seen to be wrong when settings are dropped', async () => {
    const dropped = [
      '"model.mm",',
      '"NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS",',
      '"CLANG_ENABLE_OBJC_ARC": "YES",',
      '"GCC_ENABLE_CPP_EXCEPTIONS": "YES",',
      '"GCC_ENABLE_CPP_RTTI": "YES",',
      '"-framework CoreML",',
    ];
    const native = withFault(NATIVE, 'addon.gypi', ...dropped.map((text) => [text, '']));
    expect(problemsWith(await macBuildSettings(native))).toEqual([
      'objects lacks model.o',
      'defines lacks -DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
      'objcxx lacks -fobjc-arc',
      'link lacks -framework CoreML',
      'has -fno-exceptions',
      'has -fno-rtti',
    ]);
  });

  it('builds nothing off macOS, and needs no compiler there', async () => {
    const cwd = copyProject(scratchDir());
    const env = { ...process.env, CC: 'false', CXX: 'false' };
    await mustRun(process.execPath, [NODE_GYP, 'rebuild', `--nodedir=${NODE_PREFIX}`], { cwd, env });
    expect(existsSync(join(cwd, 'build/Release/kev_coreml.node'))).toBe(false);
  });
});
