import { cp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { throwIfAborted } from '../core/abort.js';
import { KevError, systemCodeOf } from '../core/errors.js';
import { type CacheEntry, ensureEntry, findEntry, removeEntry } from './cache-entry.js';
import { type Fingerprint, takeFingerprint } from './fingerprint.js';
import type { PackageSource } from './package-tree.js';
import { stagePackage } from './staging.js';

const COMPILED_FOLDER = 'coreml/v1';
const COMPILED_NAME = 'model.mlmodelc';

export interface CompiledModel {
  /** Stable across runs. Core ML keys its own cache of device-specific code on it, so load from nowhere else. */
  readonly path: string;
  readonly entry: CacheEntry;
}

export interface CompileRequest extends PackageSource {
  readonly cacheRoot: string;
  /** Such as 23F79. Used in a folder name. */
  readonly osBuild: string;
  /** Compiles a package of real files, and returns the temporary folder that holds the result. */
  readonly compile: (packagePath: string) => Promise<string>;
  /** A cached copy that would not load. */
  readonly replace?: CompiledModel;
  readonly signal?: AbortSignal;
  readonly onPhase?: (phase: 'staging' | 'compiling') => void;
}

/** The package's compiled form, compiled now only if this content has not been compiled on this OS build. */
export async function ensureCompiled(request: CompileRequest): Promise<CompiledModel> {
  const { packagePath, cacheRoot, osBuild, replace, signal } = request;
  const fingerprint = await takeFingerprint(request, cacheRoot, signal);
  const contentKey = fingerprint.digest.slice(0, 32);
  const path = join(cacheRoot, COMPILED_FOLDER, `${contentKey}-${osBuild}`);
  const entry = await ensureEntry({
    path,
    replace: replace?.entry,
    signal,
    build: async (folder, scratch) => {
      await removeOtherOsBuilds(path, contentKey);
      await compileInto(join(folder, COMPILED_NAME), scratch, request);
      // Removing a hard link moves the file's change time, so do it before the fingerprint is brought up to date.
      await rm(scratch, { recursive: true });
      await assertUnchanged(fingerprint, packagePath);
    },
  });
  return { path: join(entry.path, COMPILED_NAME), entry };
}

export async function isStillCached(model: CompiledModel): Promise<boolean> {
  return (await findEntry(model.entry.path)) !== undefined;
}

async function compileInto(target: string, scratch: string, request: CompileRequest): Promise<void> {
  const { compile, signal, onPhase } = request;
  const source = await stagePackage(request, scratch, { signal, onStaging: () => onPhase?.('staging') });
  throwIfAborted(signal);
  onPhase?.('compiling');
  const temporary = await compile(source);
  try {
    await rename(temporary, target);
  } catch (error) {
    if (systemCodeOf(error) !== 'EXDEV') throw error;
    await cp(temporary, target, { recursive: true });
  } finally {
    await rm(temporary, { recursive: true, force: true });
  }
}

/** Otherwise one model's weights would be filed under another's fingerprint for good. */
async function assertUnchanged(fingerprint: Fingerprint, packagePath: string): Promise<void> {
  if (await fingerprint.stillHolds()) return;
  throw new KevError(
    'compile_failed',
    `${packagePath} changed while it was being compiled; try again once it is completely written`,
    { details: { path: packagePath } },
  );
}

/** Each OS update would otherwise strand a copy the size of the model. */
async function removeOtherOsBuilds(path: string, contentKey: string): Promise<void> {
  for (const name of await readdir(dirname(path))) {
    const isOutdated = name.startsWith(`${contentKey}-`) && name !== basename(path) && !name.endsWith('.lock');
    if (isOutdated) await removeEntry(join(dirname(path), name));
  }
}
