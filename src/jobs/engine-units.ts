import { chooseEngine } from '../backends/index.js';
import { KevError } from '../core/errors.js';
import type { ServedBy } from '../core/options.js';
import type { ComputeDevice } from '../engine/coreml/addon.js';
import { CHOICES } from '../runtime/options.js';

/** One way to run a model. */
export type EngineUnits = Pick<ServedBy, 'engine' | 'units'>;

const NEEDED_DEVICE: Partial<Record<EngineUnits['units'], string>> = { 'cpu-gpu': 'gpu', 'cpu-ne': 'neural-engine' };

/** Every engine and unit, or those that are named. The portable engine's GPU is tried only when it is named. */
export function engineUnitsAmong({ engine, units }: Partial<EngineUnits>): EngineUnits[] {
  const every: EngineUnits[] = [
    ...CHOICES.units.map((each) => ({ engine: 'coreml' as const, units: each })),
    { engine: 'portable', units: units === 'cpu-gpu' && chooseEngine(engine) === 'portable' ? units : 'cpu' },
  ];
  const chosen = every.filter(
    (each) => each.engine === (engine ?? each.engine) && each.units === (units ?? each.units),
  );
  if (chosen.length > 0) return chosen;
  throw new KevError(
    'invalid_option',
    `the portable engine has only units cpu and cpu-gpu, not ${units}; leave --units out`,
  );
}

/** The kind of device that `units` need and this Mac lacks. */
export function missingDevice(units: EngineUnits['units'], devices: readonly ComputeDevice[]): string | undefined {
  const needed = NEEDED_DEVICE[units];
  return devices.some(({ kind }) => kind === needed) ? undefined : needed;
}
