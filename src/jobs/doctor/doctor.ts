import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { chooseEngine } from '../../backends/index.js';
import { readSettings } from '../../embedders/bert/folder.js';
import { FILES } from '../../embedders/bert/layout.js';
import { VECTOR_TOLERANCE } from '../../embedders/checked.js';
import { DEFAULT_EMBEDDER } from '../../embedders/index.js';
import { type LocatedModel, locateModel } from '../../loading/locate-model.js';
import { type Case, readStoredCases, STORED_REFERENCE, TOLERANCE } from '../../loading/reference.js';
import type { ProgramPath } from '../../mlpackage/package.js';
import { BUNDLED, bundledDir, STARTER, STARTER_1 } from '../../store/catalogue.js';
import { builtEncoderDirs, describeCache } from '../../store/derived-files.js';
import type { ModelChoice } from '../../store/hub/named-model.js';
import { hubCacheDir } from '../../store/hub/settings.js';
import { type EngineUnits, engineUnitsAmong, missingDevice } from '../engine-units.js';
import type { CoreMLSystem } from './coreml-system.js';
import { withEmptyCache } from './empty-cache.js';
import { type Failure, type Isolation, isolated, type TaskReply } from './isolate.js';
import type { Measurement, Target } from './measurement.js';
import { type Check, type DoctorReport, describeSystem } from './report.js';
import type { Reference } from './tasks.js';

const OWN_REFERENCE =
  'the portable engine is its own reference here, so its row shows only that the model loads and runs';

export interface DoctorOptions extends Omit<ModelChoice, 'engine'>, Partial<EngineUnits> {
  /** Hears what is about to be done. */
  readonly onStep?: (step: string) => void;
}

/** One model or embedder to check. */
interface Subject {
  readonly name: string;
  readonly modelDir: string;
  readonly package?: string | undefined;
  /** Those to plan, if not only the first. */
  readonly programs?: readonly ProgramPath[] | undefined;
  readonly tolerance: number;
  measure(target: Target): Promise<TaskReply<Measurement>>;
}

/** Runs a model on each engine and unit, or on those named, and compares its answers with a reference. */
export async function runDoctor(options: DoctorOptions): Promise<DoctorReport> {
  const { signal, onStep } = options;
  const choices = engineUnitsAmong(options);
  const located = await locateModel(options);
  const { name = located.plainName, units, packages } = located;
  const stored = await storedCasesOf(located);

  onStep?.('looking for Core ML');
  const coreml = await isolated('describeCoreML', undefined, { signal });
  // With its path given, the addon is not built again for each empty cache.
  const isolation: Isolation = { signal, env: coreml.result && { KEV_COREML_ADDON: coreml.result.addon } };

  async function checksOf(subject: Subject): Promise<Check[]> {
    const checks: Check[] = [];
    for (const choice of choices) {
      const obstacle = choice.engine === 'coreml' ? coreMLObstacle(choice, coreml) : undefined;
      if (!obstacle) onStep?.(`checking ${subject.name} on ${labelOf(choice)}`);
      const check: Check = obstacle
        ? { ...choice, status: 'failed', error: obstacle }
        : await withEmptyCache(choice.engine, signal, (cacheDir) =>
            runCheck(subject, { ...choice, cacheDir }, isolation),
          );
      const isSkipped = isOptional(check, options, obstacle !== undefined && !coreml.error);
      checks.push(isSkipped ? { ...check, status: 'skipped' } : check);
    }
    return checks;
  }

  if (!stored) onStep?.('computing the reference');
  const reference = stored
    ? { result: { cases: stored } }
    : await withEmptyCache('portable', signal, (cacheDir) => {
        const target = {
          engine: 'portable',
          units: 'cpu',
          modelDir: located.modelDir,
          package: packages.at(-1),
        } as const;
        return isolated('reference', { ...target, cacheDir }, isolation);
      });
  const checks = (await checksOf(await modelSubject(located, reference, isolation))).map((check) =>
    !stored && packages.length === 1 && check.graph === 'faithful'
      ? { ...check, notices: [...(check.notices ?? []), OWN_REFERENCE] }
      : check,
  );
  const others: DoctorReport['others'][number][] = [];
  for (const subject of name === STARTER ? await otherSubjects(isolation) : []) {
    others.push({ name: subject.name, checks: await checksOf(subject) });
  }

  const cache = await describeCache();
  // A healthy Mac can be off on units that the model never uses.
  const usedUnits = options.units ?? (missingDevice(units, coreml.result?.devices ?? []) ? 'cpu' : units);
  const isUsed = (check: Check): boolean => check.engine === 'portable' || check.units === usedUnits;
  const linesFor = (counts: (check: Check) => boolean): string[] => [
    ...checks.filter(counts).flatMap((check) => problemsOf(check)),
    ...others.flatMap((other) => other.checks.filter(counts).flatMap((check) => problemsOf(check, other.name))),
  ];
  const problems = [...new Set(linesFor(isUsed))];
  const warnings = new Set(linesFor(() => true).filter((line) => !problems.includes(line)));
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
    model: { name, package: packages[0] },
    reference: {
      source: stored ? 'pytorch' : 'portable',
      requests: reference.result?.cases.length ?? 0,
      tolerance: TOLERANCE,
    },
    checks,
    others,
  };
}

async function storedCasesOf({ name = '', modelDir }: LocatedModel): Promise<Case[] | undefined> {
  const path = join(modelDir, STORED_REFERENCE);
  return BUNDLED.has(name) || existsSync(path) ? readStoredCases(path) : undefined;
}

async function modelSubject(
  model: LocatedModel,
  { result, error }: TaskReply<Reference>,
  isolation: Isolation,
): Promise<Subject> {
  const { modelDir, packages, plainName, name = plainName } = model;
  return {
    ...{ name, modelDir, tolerance: TOLERANCE },
    // Naming one package of a model that has several would leave the others untested.
    package: packages.length === 1 ? packages[0] : undefined,
    programs: BUNDLED.has(name) ? await model.programs() : undefined,
    measure: async (target) =>
      error
        ? { error: { code: error.code, message: `the portable engine gave no reference: ${error.message}` } }
        : isolated('measure', { target, reference: result }, isolation),
  };
}

async function otherSubjects(isolation: Isolation): Promise<Subject[]> {
  const first = await locateModel({ model: STARTER_1 });
  const subjects = [
    await modelSubject(first, { result: { cases: (await storedCasesOf(first)) as Case[] } }, isolation),
  ];
  for (const modelDir of [bundledDir(DEFAULT_EMBEDDER), ...(await builtEncoderDirs())]) {
    subjects.push({
      // A damaged one then fails in its own row.
      name: await readSettings(modelDir).then(
        ({ repo }) => repo,
        () => modelDir,
      ),
      ...{ modelDir, programs: [{ packagePath: join(modelDir, FILES.package) }], tolerance: VECTOR_TOLERANCE },
      measure: (target) => isolated('measureEncoder', target, isolation),
    });
  }
  return subjects;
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

async function runCheck(
  subject: Subject,
  where: EngineUnits & { cacheDir: string },
  isolation: Isolation,
): Promise<Check> {
  const { modelDir, programs, tolerance } = subject;
  const [choice, target] = [
    { engine: where.engine, units: where.units },
    { ...where, modelDir, package: subject.package },
  ];
  const { result, error } = await subject.measure(target);
  if (error) return { ...choice, status: 'failed', error };
  const check: Check = {
    ...choice,
    status: result.max_error <= tolerance ? 'passed' : 'drifted',
    tolerance,
    ...result,
  };
  if (target.engine === 'portable') return check;

  // The plan only informs the report, so a failure to get it fails nothing.
  const placement = await isolated('placement', { ...target, programs }, isolation);
  const notices = placement.error ? [...result.notices, placement.error.message] : result.notices;
  return { ...check, operations: placement.result, notices };
}

function problemsOf(check: Check, name?: string): string[] {
  const prefix = name ? `${name}: ` : '';
  if (check.status === 'drifted') {
    const remedy = check.engine === 'coreml' ? 'use --units that pass' : 'please report it';
    return [
      `${prefix}${labelOf(check)} is ${check.max_error?.toFixed(4)} from the reference, over ${check.tolerance}; ${remedy}`,
    ];
  }
  return check.status === 'failed' && check.error ? [`${prefix}[${check.error.code}] ${check.error.message}`] : [];
}

function labelOf({ engine, units }: EngineUnits): string {
  return `${engine} (units ${units})`;
}
