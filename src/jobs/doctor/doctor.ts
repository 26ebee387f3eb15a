import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { chooseEngine } from '../../backends/index.js';
import { locateModel } from '../../loading/locate-model.js';
import { readStoredCases, STORED_REFERENCE, TOLERANCE } from '../../loading/reference.js';
import { BUNDLED } from '../../store/catalogue.js';
import { describeCache } from '../../store/derived-files.js';
import type { ModelChoice } from '../../store/hub/named-model.js';
import { hubCacheDir } from '../../store/hub/settings.js';
import { type EngineUnits, engineUnitsAmong, missingDevice } from '../engine-units.js';
import type { CoreMLSystem } from './coreml-system.js';
import { withEmptyCache } from './empty-cache.js';
import { type Failure, type Isolation, isolated, type TaskReply } from './isolate.js';
import { type Check, type DoctorReport, describeSystem } from './report.js';
import type { Reference, Target } from './tasks.js';

const OWN_REFERENCE =
  'the portable engine is its own reference here, so its row shows only that the model loads and runs';

export interface DoctorOptions extends Omit<ModelChoice, 'engine'>, Partial<EngineUnits> {
  /** Hears what is about to be done. */
  readonly onStep?: (step: string) => void;
}

/** Runs a model on each engine and unit, or on those named, and compares its answers with a reference. */
export async function runDoctor(options: DoctorOptions): Promise<DoctorReport> {
  const { signal, onStep } = options;
  const choices = engineUnitsAmong(options);
  const { modelDir, packages, units, plainName, name = plainName } = await locateModel(options);
  const [packagePath] = packages;
  const isOwnReference = packages.length === 1;
  // Naming one package of a model that has several would leave the others untested.
  const chosen = isOwnReference ? packagePath : undefined;
  const storedPath = join(modelDir, STORED_REFERENCE);
  const stored = BUNDLED.has(name) || existsSync(storedPath) ? await readStoredCases(storedPath) : undefined;

  onStep?.('looking for Core ML');
  const coreml = await isolated('describeCoreML', undefined, { signal });
  // With its path given, the addon is not built again for each empty cache.
  const isolation: Isolation = { signal, env: coreml.result && { KEV_COREML_ADDON: coreml.result.addon } };
  const withTarget = <Result>(choice: EngineUnits, use: (target: Target) => Promise<Result>): Promise<Result> =>
    withEmptyCache(choice.engine, signal, (cacheDir) => use({ ...choice, modelDir, package: chosen, cacheDir }));

  if (!stored) onStep?.('computing the reference');
  const reference = stored
    ? { result: { cases: stored } }
    : await withTarget({ engine: 'portable', units: 'cpu' }, (target) =>
        isolated('reference', { ...target, package: packages.at(-1) }, isolation),
      );

  const checks: Check[] = [];
  for (const choice of choices) {
    const obstacle = choice.engine === 'coreml' ? coreMLObstacle(choice, coreml) : undefined;
    if (!obstacle) onStep?.(`checking ${labelOf(choice)}`);
    const check: Check = obstacle
      ? { ...choice, status: 'failed', error: obstacle }
      : await withTarget(choice, (target) => runCheck(target, reference, isolation));
    if (isOptional(check, options, obstacle !== undefined && !coreml.error))
      checks.push({ ...check, status: 'skipped' });
    else if (!stored && isOwnReference && check.graph === 'faithful') {
      checks.push({ ...check, notices: [...(check.notices ?? []), OWN_REFERENCE] });
    } else checks.push(check);
  }

  const cache = await describeCache();
  // A healthy Mac can be off on units that the model never uses.
  const usedUnits = options.units ?? (missingDevice(units, coreml.result?.devices ?? []) ? 'cpu' : units);
  const isUsed = (check: Check): boolean => check.engine === 'portable' || check.units === usedUnits;
  const problems = [...new Set(checks.filter(isUsed).flatMap(problemsOf))];
  const warnings = new Set(checks.flatMap(problemsOf).filter((line) => !problems.includes(line)));
  if (!cache.writable) problems.push(`cannot write to ${cache.path}; set KEV_CACHE_DIR to a writable folder`);
  return {
    version: 1,
    ok: problems.length === 0,
    problems,
    warnings: [...warnings],
    system: describeSystem(),
    coreml: coreml.result ?? { error: coreml.error },
    cache,
    hub_cache: hubCacheDir(),
    model: { name, package: packagePath },
    reference: {
      source: stored ? 'pytorch' : 'portable',
      requests: reference.result?.cases.length ?? 0,
      tolerance: TOLERANCE,
    },
    checks,
  };
}

function coreMLObstacle({ units }: EngineUnits, { result, error }: TaskReply<CoreMLSystem>): Failure | undefined {
  const needed = result && missingDevice(units, result.devices);
  if (!needed) return error;
  return { code: 'engine_unavailable', message: `Core ML finds no ${needed} device on this Mac` };
}

/** Missing hardware, or an engine that is not this system's default, is no fault unless it was asked for. */
function isOptional({ engine, error }: Check, asked: DoctorOptions, lacksDevice: boolean): boolean {
  if (error?.code !== 'engine_unavailable') return false;
  const isOtherEngine = engine !== chooseEngine(asked.engine);
  if (!asked.units || asked.units === 'cpu') return lacksDevice || isOtherEngine;
  return asked.units === 'cpu-gpu' && isOtherEngine;
}

async function runCheck(target: Target, reference: TaskReply<Reference>, isolation: Isolation): Promise<Check> {
  const choice = { engine: target.engine, units: target.units };
  if (reference.error) {
    const { code, message } = reference.error;
    const error = { code, message: `the portable engine gave no reference: ${message}` };
    return { ...choice, status: 'failed', error };
  }
  const { result, error } = await isolated('measure', { target, reference: reference.result }, isolation);
  if (error) return { ...choice, status: 'failed', error };
  const check: Check = { ...choice, status: result.max_error <= TOLERANCE ? 'passed' : 'drifted', ...result };
  if (target.engine === 'portable') return check;

  // The plan only informs the report, so a failure to get it fails nothing.
  const placement = await isolated('placement', target, isolation);
  const notices = placement.error ? [...result.notices, placement.error.message] : result.notices;
  return { ...check, operations: placement.result, notices };
}

function problemsOf(check: Check): string[] {
  if (check.status === 'drifted') {
    const remedy = check.engine === 'coreml' ? 'use --units that pass' : 'please report it';
    return [`${labelOf(check)} is ${check.max_error?.toFixed(4)} from the reference, over ${TOLERANCE}; ${remedy}`];
  }
  return check.status === 'failed' && check.error ? [`[${check.error.code}] ${check.error.message}`] : [];
}

function labelOf({ engine, units }: EngineUnits): string {
  return `${engine} (units ${units})`;
}
