import { cpus, release, totalmem, type } from 'node:os';
import { PRODUCT } from '../../files/product.js';
import type { CacheSummary } from '../../store/derived-files.js';
import type { CoreMLSystem } from './coreml-system.js';
import type { Failure } from './isolate.js';
import type { Measurement, Target } from './measurement.js';
import type { Placement } from './tasks.js';

// What `doctor --json` prints.

export interface Check extends Pick<Target, 'engine' | 'units'>, Partial<Omit<Measurement, 'units'>> {
  /** `drifted`: it answers, but too far from the reference. `skipped`: this machine does not have it. */
  readonly status: 'passed' | 'drifted' | 'failed' | 'skipped';
  /** The most that `max_error` may be. */
  readonly tolerance?: number;
  readonly operations?: Placement | undefined;
  readonly error?: Failure;
}

export interface DoctorReport {
  readonly version: 1;
  readonly ok: boolean;
  /** One line for each reason why `ok` is false. */
  readonly problems: readonly string[];
  /** What went wrong on units that are neither the model's default nor named. */
  readonly warnings: readonly string[];
  readonly system: ReturnType<typeof describeSystem>;
  readonly coreml: Partial<CoreMLSystem> & { readonly error?: Failure };
  readonly cache: CacheSummary;
  readonly hub_cache: string;
  readonly model: { readonly name: string; readonly package: string };
  readonly reference: {
    readonly source: 'pytorch' | 'portable';
    readonly requests: number;
    readonly tolerance: number;
  };
  readonly checks: readonly Check[];
  /** With the starter: the other bundled packages, and the embedders that were downloaded. */
  readonly others: readonly { readonly name: string; readonly checks: readonly Check[] }[];
}

export function describeSystem() {
  return {
    kev_serve: PRODUCT.version,
    node: process.versions.node,
    os: `${type()} ${release()}`,
    arch: process.arch as string,
    cpu: cpus()[0]?.model.trim() ?? 'unknown',
    cores: cpus().length,
    memory_bytes: totalmem(),
  };
}
