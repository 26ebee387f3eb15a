import { KevError, messageOf } from '../../core/errors.js';
import type { ComputeUnits } from '../../core/options.js';
import type { OsVersion } from './machine.js';

const LONGEST_QUOTE = 600;

/** ENOSPC and NSFileWriteOutOfSpaceError, as the addon prints them, and the C++ compiler's wording of the first. */
const OUT_OF_SPACE = /NSPOSIXErrorDomain 28\b|NSCocoaErrorDomain 640\b|No space left on device/;

/** Another program's message, made fit to quote inside one sentence. */
export function reasonOf(error: unknown): string {
  const text = messageOf(error).replace(/\s+/g, ' ').trim().replace(/[.!]$/, '');
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}

const STEPS = {
  compile: { code: 'compile_failed', action: 'compile the model' },
  load: { code: 'load_failed', action: 'load the model' },
  plan: { code: 'load_failed', action: 'report its compute plan' },
  predict: { code: 'prediction_failed', action: 'run the model' },
} as const;

export interface Circumstances {
  readonly os: OsVersion;
  readonly units?: ComputeUnits;
}

/** Names the OS version and the units, because Core ML's faults are usually particular to them. */
export function coreMLFailure(step: keyof typeof STEPS, cause: unknown, { os, units }: Circumstances): KevError {
  const { code, action } = STEPS[step];
  const where = units ? `${os.label}, units ${units}` : os.label;
  const problem = `Core ML could not ${action} (${where}): ${reasonOf(cause)}`;
  const options = { details: { os: os.label, ...(units && { units }) }, cause };
  if (OUT_OF_SPACE.test(messageOf(cause))) {
    return new KevError('disk_full', `${problem}; free twice the model's size on the startup disk`, options);
  }
  return new KevError(code, `${problem}; ${remedy(step, units)}`, options);
}

function remedy(step: keyof typeof STEPS, units: ComputeUnits | undefined): string {
  if (step !== 'compile' && units !== 'cpu') return 'try --units cpu';
  return 'check that the package is complete and supports this version of macOS';
}
