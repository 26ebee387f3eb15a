import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { abortable, throwIfAborted } from '../core/abort.js';
import { outsideAsar } from '../core/asar.js';
import { KevError } from '../core/errors.js';
import type { ComputeUnits } from '../core/options.js';
import type { Addon, ComputeDevice } from '../engine/coreml/addon.js';
import { ADDON_FILE, findAddon, openAddon } from '../engine/coreml/addon-loader.js';
import { CoreMLEngine, type CoreMLSource } from '../engine/coreml/coreml-engine.js';
import { coreMLFailure, reasonOf } from '../engine/coreml/failures.js';
import { availableUnits, knownCrashNotice, type OsVersion, parseOsVersion } from '../engine/coreml/machine.js';
import type { ProgramPath } from '../mlpackage/package.js';
import { cacheDir } from '../store/cache-dir.js';
import { ensureEntry } from '../store/cache-entry.js';
import { type CompiledModel, ensureCompiled, isStillCached } from '../store/compiled-cache.js';
import { CrashMarker } from '../store/crash-marker.js';

export type CoreMLPhase = 'building' | 'staging' | 'compiling' | 'loading';

const STDOUT = 1;

/** The compiled models that this process has replaced. If one still does not load, it is not for want of a compile. */
const recompiled = new Set<string>();

/** Any use of the addon may have to build it first, in the phase `building`. */
export interface AddonOptions {
  readonly cacheDir?: string;
  readonly signal?: AbortSignal;
  readonly onPhase?: (phase: CoreMLPhase) => void;
  /** Builds even if the same build has just failed. */
  readonly retriesBuild?: boolean;
}

export interface CoreMLOptions extends AddonOptions, ProgramPath {
  readonly units: ComputeUnits;
  readonly onNotice?: (message: string) => void;
  /** The caller has another engine to turn to. */
  readonly hasFallback?: boolean | undefined;
}

/** Core ML on this machine, before any model is loaded. */
export interface CoreML {
  readonly addon: Addon;
  readonly os: OsVersion;
  /** Those that will really compute. */
  readonly units: ComputeUnits;
}

export async function prepareCoreML(options: Omit<CoreMLOptions, 'packagePath'>): Promise<CoreML> {
  const addon = await loadAddon(options);
  const os = parseOsVersion(addon.osVersion());
  const units = await availableUnits(addon, options.units, options.onNotice);
  const crashNotice = knownCrashNotice(os);
  if (crashNotice) options.onNotice?.(crashNotice);
  return { addon, os, units };
}

/** Why packages with several functions cannot run here, if they cannot. */
export function whyNoFunctions({ os }: CoreML): string | undefined {
  return Number.parseInt(os.version, 10) < 15 ? `it needs macOS 15, and this is ${os.label}` : undefined;
}

/** Core ML cannot be interrupted. An abort rejects at once; the step under way finishes and is then released. */
export async function openCoreMLEngine(options: CoreMLOptions, prepared?: CoreML): Promise<CoreMLEngine> {
  throwIfAborted(options.signal);
  return abortable(compileAndLoad(options, prepared), options.signal, (engine) => engine.close());
}

export async function listComputeDevices(options: AddonOptions = {}): Promise<ComputeDevice[]> {
  const addon = await loadAddon(options);
  return addon.computeDevices().catch((cause) => {
    throw new KevError('engine_unavailable', `Core ML could not list its devices: ${reasonOf(cause)}`, { cause });
  });
}

/**
 * Sends all later writes to descriptor 1 to standard error, and returns a descriptor for the real standard output.
 * With no addon Core ML cannot print, so nothing is diverted. The model's load then meets the same failure.
 */
export async function divertStdout(options: AddonOptions = {}): Promise<number> {
  const addon = await loadAddon(options).catch(() => throwIfAborted(options.signal));
  return addon ? addon.divertStdout() : STDOUT;
}

async function compileAndLoad(options: CoreMLOptions, prepared: CoreML | undefined): Promise<CoreMLEngine> {
  const { functionName, signal, onPhase, onNotice } = options;
  const { addon, os, units } = prepared ?? (await prepareCoreML(options));

  const compile = (replace?: CompiledModel) =>
    ensureCompiled({
      packagePath: outsideAsar(resolve(options.packagePath), existsSync),
      weightsPath: options.weightsPath,
      cacheRoot: cacheDir(options.cacheDir),
      osBuild: os.build,
      compile: (path) => addon.compile(path).catch((error) => Promise.reject(coreMLFailure('compile', error, { os }))),
      replace,
      signal,
      onPhase,
    });
  const load = (compiled: CompiledModel) => {
    throwIfAborted(signal);
    onPhase?.('loading');
    const isIntact = () => isStillCached(compiled);
    return loadWatched({ addon, os, units, compiledPath: compiled.path, functionName, isIntact }, options);
  };

  const compiled = await compile();
  try {
    return await load(compiled);
  } catch (error) {
    const mayBeDamaged = !compiled.entry.fresh && !recompiled.has(compiled.path);
    if (!mayBeDamaged || !(error instanceof KevError && error.code === 'load_failed')) throw error;
    recompiled.add(compiled.path);
    onNotice?.('the cached compiled model did not load, so it is compiled again');
    return load(await compile(compiled));
  }
}

/** Some builds of macOS end the process on some models, as they load or in their first call. The next start knows. */
async function loadWatched(source: Omit<CoreMLSource, 'aroundFirst'>, options: CoreMLOptions): Promise<CoreMLEngine> {
  const { compiledPath, functionName, units, os } = source;
  const markerOf = (step: string) =>
    new CrashMarker(cacheDir(options.cacheDir), [compiledPath, functionName, units, step]);
  const markers = {
    load: markerOf('load'),
    'first pass': markerOf('first pass'),
    'first batch': markerOf('first batch'),
  };
  if (Object.values(markers).some((marker) => marker.hasCrashed)) {
    const problem = `an earlier run ended while Core ML (${os.label}, units ${units}) was starting ${basename(options.packagePath)}`;
    if (options.hasFallback) {
      const remedy = 'a later run tries Core ML again, and so does the next after "kev-serve cache clear"';
      throw new KevError('engine_unavailable', `${problem}; ${remedy}`);
    }
    options.onNotice?.(`${problem}; if it crashes again, choose other --units, or --engine portable`);
  }
  return markers.load.during(() =>
    CoreMLEngine.load({ ...source, aroundFirst: (kind, call) => markers[kind].during(call) }),
  );
}

/** Builds the addon if there is none yet. */
export async function addonPath(options: AddonOptions): Promise<string> {
  return findAddon() ?? buildAddonOnce(options);
}

async function loadAddon(options: AddonOptions): Promise<Addon> {
  return openAddon(await addonPath(options));
}

async function buildAddonOnce(options: AddonOptions): Promise<string> {
  const { signal, onPhase, retriesBuild } = options;
  const { addonBuildKey, buildAddon, readAddonSources } = await import('../engine/coreml/addon-build.js');
  const sources = await readAddonSources();
  const folder = join(cacheDir(options.cacheDir), 'addon', 'v1');
  const logPath = join(folder, 'failed-build.log');
  const entry = await ensureEntry({
    path: join(folder, addonBuildKey(sources)),
    signal,
    async build(destination, scratch) {
      if (retriesBuild) await rm(logPath, { force: true });
      await buildAddon({ sources, scratch, destination, logPath, signal, onStart: () => onPhase?.('building') });
    },
  });
  return join(entry.path, ADDON_FILE);
}
