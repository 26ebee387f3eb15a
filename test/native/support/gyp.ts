import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { sharedFolder } from './shared.js';
import { NATIVE } from './sources.js';
import { mustRun, NODE_PREFIX } from './tools.js';

export const NODE_GYP = join(ROOT, 'node_modules/node-gyp/bin/node-gyp.js');

export function copyProject(folder, native = NATIVE) {
  cpSync(join(ROOT, 'binding.gyp'), join(folder, 'binding.gyp'));
  cpSync(native, join(folder, 'native'), { recursive: true });
  return folder;
}

async function configureForMac(folder, native) {
  const args = ['configure', '--arch=arm64', `--nodedir=${NODE_PREFIX}`, '--', '-f', 'make-mac', '-DOS=mac'];
  await mustRun(process.execPath, [NODE_GYP, ...args], { cwd: copyProject(folder, native) });
  return folder;
}

/** What node-gyp would pass to the compiler and the linker on an arm64 Mac, read from the makefile that it writes. */
export async function macBuildSettings(native = NATIVE) {
  const folder = await (native === NATIVE
    ? sharedFolder('gyp', (target) => configureForMac(target, native))
    : configureForMac(scratchDir(), native));
  const makefile = readFileSync(join(folder, 'build/kev_coreml.target.mk'), 'utf8').replaceAll('\\\n', ' ');
  const words = (variable) => {
    const [, value] = new RegExp(`^${variable} :=(.*)$`, 'm').exec(makefile);
    return (
      value
        .replaceAll("'", '')
        .replace(/\s+/g, ' ')
        .match(/(-arch |-framework |-undefined )?\S+/g) ?? []
    );
  };
  const cxx = [...words('CFLAGS_Release'), ...words('CFLAGS_CC_Release')];
  return {
    objects: words('OBJS'),
    defines: words('DEFS_Release'),
    cxx,
    objcxx: [...cxx, ...words('CFLAGS_OBJCC_Release')],
    link: [...words('LDFLAGS_Release'), ...words('LIBS')],
  };
}
