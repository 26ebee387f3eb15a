import { join } from 'node:path';
import { addonBuildKey, readAddonSources } from '../engine/coreml/addon-build.js';
import { ADDON_FILE, findAddon, openAddon } from '../engine/coreml/addon-loader.js';
import { parseOsVersion } from '../engine/coreml/os-version.js';
import { cacheDir } from '../store/cache-dir.js';
import { type AddonOptions, type ComputeDevice, listComputeDevices } from './coreml-engine.js';

export interface CoreMLSystem {
  /** The path of the addon in use. */
  readonly addon: string;
  readonly os: string;
  readonly devices: readonly ComputeDevice[];
}

/** What Core ML says about this machine. Builds the addon if need be, and throws where Core ML cannot run. */
export async function describeCoreML(options: AddonOptions): Promise<CoreMLSystem> {
  const devices = await listComputeDevices(options);
  const addon =
    findAddon() ?? join(cacheDir(options.cacheDir), 'addon', 'v1', addonBuildKey(await readAddonSources()), ADDON_FILE);
  return { addon, os: parseOsVersion(openAddon(addon).osVersion()).label, devices };
}
