import { asKevError, KevError } from '../core/errors.js';
import { PASSES_PER_CALL } from '../engine/coreml/coreml-engine.js';
import { readPackage } from '../mlpackage/package.js';
import type { Backend, BackendOptions } from './backend.js';
import { openCoreMLEngine, prepareCoreML, whyNoFunctions } from './coreml-loading.js';

/** Failures that the portable engine would not share. */
const CORE_ML_FAILURES = ['engine_unavailable', 'compile_failed', 'load_failed', 'cache_unwritable', 'disk_full'];

/** Adds the other engine to an error's remedies. Only bundled models fall back by themselves, as a large one would be many times slower. */
export function withPortableOffer(error: KevError, { hasFallback }: BackendOptions): KevError {
  if (hasFallback) return error;
  const message = `${error.message}; or run without Core ML, with --engine portable`;
  return new KevError(error.code, message, { details: error.details, cause: error.cause });
}

export async function coreMLBackend(given: BackendOptions): Promise<Backend> {
  const options = { ...given, onNotice: given.notify };
  const offerPortable = (cause: unknown): never => {
    const error = asKevError(cause);
    throw CORE_ML_FAILURES.includes(error.code) ? withPortableOffer(error, given) : error;
  };
  const coreML = await prepareCoreML(options).catch(offerPortable);
  const checked = new Set<string>();
  /** By package. A large one would otherwise be compiled in vain for every request. */
  const failedCompiles = new Map<string, KevError>();
  return {
    servedBy: { engine: 'coreml', units: coreML.units },
    hardware: `Core ML (${coreML.os.label}, units ${coreML.units})`,
    // An estimate. Core ML maps the weights: FluidInference's warmed host took 0.67 GB beside 1.45 GB of mapped files.
    memoryPerWeightByte: 0.4,
    passesPerCall: PASSES_PER_CALL,
    whyNoFunctions: whyNoFunctions(coreML),
    async open({ checkTensors, ...program }) {
      const failedCompile = failedCompiles.get(program.packagePath);
      if (failedCompile) offerPortable(failedCompile);
      if (!checked.has(program.packagePath)) {
        // Core ML's own words for a damaged package name no cause, and come only after a long compile.
        const { description } = await readPackage(program);
        checkTensors?.(description);
        checked.add(program.packagePath);
      }
      return openCoreMLEngine({ ...options, ...program }, coreML).catch((error) => {
        if (asKevError(error).code === 'compile_failed') failedCompiles.set(program.packagePath, error);
        return offerPortable(error);
      });
    },
  };
}
