import { openAddon } from '../engine/coreml/addon-loader.js';
import { parseOsVersion } from '../engine/coreml/os-version.js';
import { locateModel, type ModelChoice } from '../store/model-folder.js';
import {
  type AddonOptions,
  addonPath,
  type ComputeDevice,
  type CoreMLOptions,
  listComputeDevices,
  openCoreMLEngine,
  type PlannedOperation,
  prepareCoreML,
  whyNoFunctions,
} from './coreml-engine.js';
import { readPrograms } from './hybrid/programs.js';

export interface CoreMLSystem {
  /** The path of the addon in use. */
  readonly addon: string;
  readonly os: string;
  readonly devices: readonly ComputeDevice[];
}

/** What Core ML says about this machine. Builds the addon if need be, and throws where Core ML cannot run. */
export async function describeCoreML(options: AddonOptions): Promise<CoreMLSystem> {
  const devices = await listComputeDevices(options);
  const addon = await addonPath(options);
  return { addon, os: parseOsVersion(openAddon(addon).osVersion()).label, devices };
}

/** Where Core ML expects to run a model's operations; of several programs, the first that can run here. */
export async function planOperations(
  options: ModelChoice & Pick<CoreMLOptions, 'units' | 'cacheDir'>,
): Promise<PlannedOperation[] | undefined> {
  const { packagePath, hybrid } = await locateModel(options);
  const coreML = await prepareCoreML(options);
  const programs = hybrid ? await readPrograms(hybrid) : [];
  const program = programs.find(({ functionName }) => !functionName || !whyNoFunctions(coreML));
  const engine = await openCoreMLEngine({ ...options, packagePath, ...program }, coreML);
  return engine.computePlan().finally(() => engine.close());
}
