import { existsSync, readFileSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { KevError } from '../../core/errors.js';
import { type Contents, contentsOf } from './contents.js';

interface ForgeConfig {
  packagerConfig: { asar?: boolean | { unpack?: string; unpackDir?: string } };
}

/** For Electron Forge's `plugins`. */
export default class ForgePlugin {
  readonly __isElectronForgePlugin = true;
  readonly name = 'kev-serve';
  #contents!: Contents;

  init(appFolder: string): void {
    this.#contents = contentsOf(appFolder);
  }

  getHooks(): object {
    return {
      resolveForgeConfig: (config: ForgeConfig) => unpack(config, this.#contents),
      packageAfterPrune: (_: ForgeConfig, folder: string, _electron: string, platform: string, arch: string) =>
        fill(folder, platform, arch, this.#contents),
    };
  }
}

function unpack({ packagerConfig }: ForgeConfig, { unpacked }: Contents): void {
  const { asar } = packagerConfig;
  if (!asar) return;
  // What Forge itself unpacks for `asar: true`.
  const given = asar === true ? { unpack: '**/{.**,**}/**/*.node' } : asar;
  packagerConfig.asar = { ...given, unpackDir: `{${[given.unpackDir ?? [], unpacked].flat()}}` };
}

const versionIn = (folder: string): string => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).version;

async function fill(folder: string, platform: string, arch: string, contents: Contents): Promise<void> {
  contents.checkAddon(platform, arch);
  // Forge's Vite and webpack plugins copy only their bundle.
  for (const [from, name] of contents.needed) {
    const to = join(folder, from.slice(from.indexOf('node_modules')));
    const isThere = existsSync(join(to, 'package.json'));
    if (from.includes('.pnpm') || (isThere && versionIn(to) !== versionIn(from))) {
      const remedy =
        "install the app's packages into one flat node_modules of its own (with pnpm, node-linker=hoisted)";
      throw new KevError('invalid_option', `kev-serve's ${name} cannot be packaged from ${from}; ${remedy}`);
    }
    if (!isThere) await cp(from, to, { recursive: true, dereference: true });
  }
  const options = { cwd: folder, absolute: true, onlyFiles: false, expandDirectories: false };
  for (const path of await glob(contents.unneeded(platform, arch), options))
    await rm(path, { recursive: true, force: true });
}
