import { join } from 'node:path';
import { CATALOGUE, type PinnedFile } from '../catalogue.js';
import { fileSize } from '../disk-usage.js';
import { chooseModel, isWithin, listFolder, type ModelFiles, type ModelsIn } from '../model-layout.js';
import { RepoCache } from './layout.js';
import type { HubModel } from './model-name.js';
import { readPins } from './package-pins.js';

export type WantedFile = Pick<PinnedFile, 'path'> & Partial<PinnedFile>;

export interface CachedModel {
  readonly modelDir: string;
  readonly commit: string;
  readonly packages: ModelFiles['packages'];
  /** Those of its packages that are not downloaded, each with its files. */
  readonly absent: ReadonlyMap<string, readonly PinnedFile[]>;
}

/**
 * The model, if the Hub cache holds all of it but packages that it can do without, whoever downloaded it.
 * It looks at sizes only, and writes nothing.
 */
export async function findCached(model: HubModel, modelsIn: ModelsIn): Promise<CachedModel | undefined> {
  const cache = new RepoCache(model.repo);
  const commit = await cache.commitOf(model.revision);
  if (!commit) return undefined;
  const { modelDir, models, pins } = await readSnapshot(cache, commit, modelsIn, model.files);
  // A snapshot may hold only a smaller variant, which must not answer in place of the repository's default.
  const name = model.package ?? CATALOGUE.find((entry) => entry.repo === model.repo && entry.isDefault)?.package;
  const chosen = chooseModel(model.name, models, name);
  const held = chosen && (await heldOf(modelDir, chosen, pins, model.files));
  return held && { modelDir, commit, packages: chosen.packages, absent: held.absent };
}

/** Its models include their packages that were left out. */
export async function readSnapshot(
  cache: RepoCache,
  commit: string,
  modelsIn: ModelsIn,
  catalogued?: readonly PinnedFile[],
): Promise<{ modelDir: string; models: ModelFiles[]; pins: readonly PinnedFile[] }> {
  const modelDir = cache.snapshot(commit);
  const pins = catalogued ?? (await readPins(cache, commit));
  if (!pins) return { modelDir, models: [], pins: [] };
  const paths = await listFolder(modelDir).catch(() => []);
  return { modelDir, models: modelsIn([...paths, ...pins.map(({ path }) => path)]), pins };
}

/** How much of a model a snapshot holds. Undefined if that is too little for any use. */
export async function heldOf(
  modelDir: string,
  model: ModelFiles,
  pins: readonly PinnedFile[],
  required: readonly WantedFile[] = model.required.map((path) => ({ path })),
): Promise<{ bytes: number; absent: CachedModel['absent'] } | undefined> {
  const absent = await absentPackages(modelDir, model.isEachPackageEnough ? model.packages : [], pins);
  if (absent.size === model.packages.length) return undefined;
  const bytes = await sizeIfComplete(modelDir, outside(absent, required));
  return bytes === undefined ? undefined : { bytes, absent };
}

/** A package that is half downloaded is absent too. */
export async function absentPackages(
  modelDir: string,
  packages: readonly string[],
  pins: readonly PinnedFile[],
): Promise<CachedModel['absent']> {
  const absent = new Map<string, PinnedFile[]>();
  for (const name of packages) {
    const files = pins.filter(({ path }) => isWithin(name, path));
    if ((await sizeIfComplete(modelDir, files)) === undefined) absent.set(name, files);
  }
  return absent;
}

export function outside(absent: CachedModel['absent'], files: readonly WantedFile[]): WantedFile[] {
  return files.filter(({ path }) => ![...absent.keys()].some((name) => isWithin(name, path)));
}

async function sizeIfComplete(modelDir: string, files: readonly WantedFile[]): Promise<number | undefined> {
  let total = 0;
  for (const { path, size } of files) {
    const found = await fileSize(join(modelDir, path));
    if (found === undefined || found !== (size ?? found)) return undefined;
    total += found;
  }
  return total;
}
