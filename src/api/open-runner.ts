import { asKevError, KevError } from '../core/errors.js';
import { windowOf } from '../core/row-tensors.js';
import type { ComputeUnits, EngineName } from '../engine/engine.js';
import { type Runner, rowRunner } from './runner.js';
import type { LoadOptions, LoadPhase, Precision } from './types.js';

export interface RunnerOptions {
  readonly packagePath: string;
  readonly units: ComputeUnits;
  readonly precision: Precision;
  readonly graph: LoadOptions['graph'];
  readonly cacheDir: string;
  /** Load time counts for more than pass time. */
  readonly isOneShot: boolean;
  readonly signal: AbortSignal;
  readonly onPhase: (phase: LoadPhase) => void;
  readonly notify: (message: string) => void;
}

/** Failures that the portable engine would not share. */
const CORE_ML_FAILURES = ['engine_unavailable', 'compile_failed', 'load_failed', 'cache_unwritable', 'disk_full'];

export function chooseEngine(engine: LoadOptions['engine']): EngineName {
  if (engine === 'coreml' || engine === 'portable') return engine;
  return process.platform === 'darwin' ? 'coreml' : 'portable';
}

/** Each engine's code is loaded only when it is chosen. */
export async function openRunner(engine: EngineName, options: RunnerOptions): Promise<Runner> {
  if (engine === 'portable') return (await import('./portable-engine.js')).openPortableRunner(options);
  try {
    return await openCoreMLRunner(options);
  } catch (error) {
    throw offeringPortable(error);
  }
}

/** Core ML never falls back by itself: that would be many times slower, and nobody would know why. */
export function offeringPortable(cause: unknown): KevError {
  const error = asKevError(cause);
  if (!CORE_ML_FAILURES.includes(error.code) || error.message.includes('--engine portable')) return error;
  const message = `${error.message}; or run without Core ML, with --engine portable`;
  return new KevError(error.code, message, { details: error.details, cause: error.cause });
}

async function openCoreMLRunner(options: RunnerOptions): Promise<Runner> {
  if (options.precision === 'int8') {
    throw new KevError(
      'invalid_option',
      'precision int8 is for the portable engine; leave it out, or add --engine portable',
    );
  }
  const [{ readPackage }, { openCoreMLEngine }] = await Promise.all([
    import('../mlpackage/package.js'),
    import('./coreml-engine.js'),
  ]);
  // Core ML's own words for a damaged package name no cause, and come only after a long compile.
  windowOf((await readPackage(options.packagePath)).description);
  const engine = await openCoreMLEngine({ ...options, onNotice: options.notify });
  try {
    return rowRunner(
      engine,
      { engine: 'coreml', units: engine.units },
      `Core ML (${engine.os.label}, units ${engine.units})`,
    );
  } catch (error) {
    await engine.close();
    throw error;
  }
}
