import {
  type AddonOptions,
  addonPath,
  type CoreMLOptions,
  listComputeDevices,
  openCoreMLEngine,
  prepareCoreML,
  whyNoFunctions,
} from '../../backends/coreml-loading.js';
import type { ComputeDevice, PlannedOperation } from '../../engine/coreml/addon.js';
import { openAddon } from '../../engine/coreml/addon-loader.js';
import { parseOsVersion } from '../../engine/coreml/machine.js';
import { locateModel } from '../../loading/locate-model.js';
import type { ProgramPath } from '../../mlpackage/package.js';
import type { ModelChoice } from '../../store/hub/named-model.js';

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

/** Where Core ML expects to run the operations of these programs, or else of the model's first that can run here. */
export async function planOperations(
  options: ModelChoice & Pick<CoreMLOptions, 'units' | 'cacheDir'> & { readonly programs?: readonly ProgramPath[] },
): Promise<PlannedOperation[]> {
  const all = options.programs ?? (await (await locateModel(options)).programs());
  const coreML = await prepareCoreML(options);
  const first = all.find(({ functionName }) => !functionName || !whyNoFunctions(coreML)) ?? (all[0] as ProgramPath);
  const plan: PlannedOperation[] = [];
  for (const program of options.programs ?? [first]) {
    const engine = await openCoreMLEngine({ ...options, ...program }, coreML);
    plan.push(...((await engine.computePlan().finally(() => engine.close())) ?? []));
  }
  return plan;
}
