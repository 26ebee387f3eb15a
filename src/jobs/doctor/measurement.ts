import type { ServedBy } from '../../core/options.js';

export interface Target {
  readonly modelDir: string;
  readonly package: string | undefined;
  readonly cacheDir: string;
  readonly engine: ServedBy['engine'];
  readonly units: ServedBy['units'];
}

export interface Measurement {
  /** Those that really ran. */
  readonly units: ServedBy['units'];
  readonly max_error: number;
  readonly cold_load_ms: number;
  readonly warm_load_ms: number;
  readonly latency_ms: number;
  readonly graph: ServedBy['graph'];
  readonly notices: readonly string[];
}
