import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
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

function unpack({ packagerConfig }: ForgeConfig, { needed }: Contents): void {
  const { asar } = packagerConfig;
  if (!asar) return;
  // What Forge itself unpacks for `asar: true`.
  const given = asar === true ? { unpack: '**/{.**,**}/**/*.node' } : asar;
  const folders = Array.from(new Set(needed.values()), (name) => `**/node_modules/${name}`);
  packagerConfig.asar = { ...given, unpackDir: `{${[given.unpackDir ?? [], folders].flat()}}` };
}

async function fill(folder: string, platform: string, arch: string, contents: Contents): Promise<void> {
  contents.checkAddon(platform, arch);
  // Forge's Vite and webpack plugins copy only their bundle.
  for (const from of contents.needed.keys()) {
    const to = join(folder, from.slice(from.indexOf('node_modules')));
    await cp(from, to, { recursive: true, force: false, dereference: true });
  }
  const options = { cwd: folder, absolute: true, onlyFiles: false, expandDirectories: false };
  for (const path of await glob(contents.unneeded(platform, arch), options))
    await rm(path, { recursive: true, force: true });
}
