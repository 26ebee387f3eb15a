import { asKevError, KevError } from '../core/errors.js';
import { windowOf } from '../core/row-tensors.js';
import type { ComputeUnits, EngineName } from '../engine/engine.js';
import type { HybridFolder } from '../store/hybrid-folder.js';
import type { CoreML } from './coreml-engine.js';
import type { ProgramLoader } from './program-loader.js';
import { type Runner, rowRunner } from './runner.js';
import type { LoadOptions, LoadPhase, Precision } from './types.js';

export interface RunnerOptions {
  readonly packagePath: string;
  readonly hybrid: HybridFolder | undefined;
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
  if (engine === 'coreml' && options.precision === 'int8') {
    throw new KevError(
      'invalid_option',
      'precision int8 is for the portable engine; leave it out, or add --engine portable',
    );
  }
  if (options.hybrid) {
    const { openHybridRunner } = await import('./hybrid/open.js');
    return openHybridRunner(options.hybrid, options, () => openLoader(engine, options));
  }
  if (engine === 'portable') return (await import('./portable-engine.js')).openPortableRunner(options);
  return openCoreMLRunner(options).catch(offerPortable);
}

async function openLoader(engine: EngineName, options: RunnerOptions): Promise<ProgramLoader> {
  if (engine === 'portable') return (await import('./portable-engine.js')).portableLoader(options);
  const { openCoreMLEngine, prepareCoreML, whyNoFunctions } = await import('./coreml-engine.js');
  const coreMLOptions = { ...options, onNotice: options.notify };
  const coreML = await prepareCoreML(coreMLOptions).catch(offerPortable);
  return {
    servedBy: { engine: 'coreml', units: coreML.units },
    place: placeOf(coreML),
    // An estimate. Core ML maps the weights: FluidInference's warmed host took 0.67 GB beside 1.45 GB of mapped files.
    memoryPerWeightByte: 0.4,
    whyNoFunctions: whyNoFunctions(coreML),
    load: (program) => openCoreMLEngine({ ...coreMLOptions, ...program }, coreML).catch(offerPortable),
  };
}

function placeOf({ os, units }: Pick<CoreML, 'os' | 'units'>): string {
  return `Core ML (${os.label}, units ${units})`;
}

function offerPortable(cause: unknown): never {
  throw offeringPortable(cause);
}

/** Core ML never falls back by itself: that would be many times slower, and nobody would know why. */
export function offeringPortable(cause: unknown): KevError {
  const error = asKevError(cause);
  if (!CORE_ML_FAILURES.includes(error.code) || error.message.includes('--engine portable')) return error;
  const message = `${error.message}; or run without Core ML, with --engine portable`;
  return new KevError(error.code, message, { details: error.details, cause: error.cause });
}

async function openCoreMLRunner(options: RunnerOptions): Promise<Runner> {
  const [{ readPackage }, { openCoreMLEngine }] = await Promise.all([
    import('../mlpackage/package.js'),
    import('./coreml-engine.js'),
  ]);
  // Core ML's own words for a damaged package name no cause, and come only after a long compile.
  windowOf((await readPackage(options.packagePath)).description);
  const engine = await openCoreMLEngine({ ...options, onNotice: options.notify });
  try {
    return rowRunner(engine, { engine: 'coreml', units: engine.units }, placeOf(engine));
  } catch (error) {
    await engine.close();
    throw error;
  }
}
