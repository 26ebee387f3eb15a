import { existsSync } from 'node:fs';
import { release } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isInPackagedApp, outsideAsar } from '../../core/asar.js';
import { KevError } from '../../core/errors.js';
import { ADDON_INTERFACE_VERSION, type Addon } from './addon.js';
import { reasonOf } from './failures.js';

export const ADDON_FILE = 'kev_coreml.node';
export const PACKAGE_ROOT = fileURLToPath(new URL('../../..', import.meta.url));

const DARWIN_OF_MACOS_14 = 23;

/** The path of a ready addon, or undefined on a Mac that has to build one. Throws where Core ML cannot run. */
export function findAddon(packageRoot = PACKAGE_ROOT): string | undefined {
  const override = process.env.KEV_COREML_ADDON;
  if (override) return outsideAsar(resolve(override), existsSync);

  assertSupportedSystem();
  const prebuild = join('prebuilds', `darwin-${process.arch}`, ADDON_FILE);
  const found = [prebuild, join('build', 'Release', ADDON_FILE)]
    .map((candidate) => outsideAsar(join(packageRoot, candidate), existsSync))
    .find((path) => existsSync(path));
  if (found === undefined && isInPackagedApp(packageRoot)) {
    throw new KevError(
      'engine_unavailable',
      `this app was packaged without the Core ML addon; ship kev-serve's ${prebuild}, unpacked from the asar archive`,
    );
  }
  return found;
}

function assertSupportedSystem(): void {
  if (process.platform !== 'darwin') {
    throw new KevError('engine_unavailable', `Core ML runs only on macOS, and this is ${process.platform}; use a Mac`);
  }
  const darwin = Number.parseInt(release(), 10);
  if (darwin < DARWIN_OF_MACOS_14) {
    const name = darwin >= 20 ? darwin - 9 : `10.${darwin - 4}`;
    throw new KevError(
      'engine_unavailable',
      `the Core ML engine needs macOS 14 or later, and this is macOS ${name}; update macOS`,
    );
  }
}

const opened = new Map<string, Addon>();

export function openAddon(path: string): Addon {
  const addon = opened.get(path) ?? dlopen(path);
  opened.set(path, addon);
  return addon;
}

function dlopen(path: string): Addon {
  const module: { exports: Partial<Addon> } = { exports: {} };
  const remedy = process.env.KEV_COREML_ADDON
    ? 'correct or unset KEV_COREML_ADDON'
    : 'delete that file to have it built again, or in a signed app, sign it too';
  try {
    process.dlopen(module, path);
  } catch (error) {
    throw new KevError('engine_unavailable', `cannot load the Core ML addon ${path}: ${reasonOf(error)}; ${remedy}`, {
      details: { path },
      cause: error,
    });
  }
  if (module.exports.interfaceVersion !== ADDON_INTERFACE_VERSION) {
    throw new KevError('engine_unavailable', `${path} is not the Core ML addon of this kev-serve version; ${remedy}`, {
      details: { path },
    });
  }
  return module.exports as Addon;
}
