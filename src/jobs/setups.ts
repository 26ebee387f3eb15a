import type { ComputeDevice } from '../api/coreml-engine.js';
import { CHOICES } from '../api/options.js';
import type { ServedBy } from '../api/types.js';
import { KevError } from '../core/errors.js';

/** One way to run a model. */
export type Setup = Pick<ServedBy, 'engine' | 'units'>;

const NEEDED_DEVICE: Partial<Record<Setup['units'], string>> = { 'cpu-gpu': 'gpu', 'cpu-ne': 'neural-engine' };

/** Every engine and unit, or those that are named. */
export function setupsFor({ engine, units }: Partial<Setup>): Setup[] {
  const every: Setup[] = [
    ...CHOICES.units.map((each) => ({ engine: 'coreml' as const, units: each })),
    { engine: 'portable', units: 'cpu' },
  ];
  const chosen = every.filter(
    (each) => each.engine === (engine ?? each.engine) && each.units === (units ?? each.units),
  );
  if (chosen.length > 0) return chosen;
  throw new KevError('invalid_option', `the portable engine has only units cpu, not ${units}; leave --units out`);
}

/** The kind of device that `units` need and this Mac lacks. */
export function missingDevice(units: Setup['units'], devices: readonly ComputeDevice[]): string | undefined {
  const needed = NEEDED_DEVICE[units];
  return devices.some(({ kind }) => kind === needed) ? undefined : needed;
}
