import { join } from 'node:path';
import { CATALOGUE, type PinnedFile } from '../catalogue.js';
import { fileSize } from '../disk-usage.js';
import { chooseModel, listFolder, type ModelFiles, type ModelsIn } from '../model-layout.js';
import { RepoCache } from './layout.js';
import type { HubModel } from './model-name.js';

export type WantedFile = Pick<PinnedFile, 'path'> & Partial<PinnedFile>;

export interface CachedModel {
  readonly modelDir: string;
  /** Its first. */
  readonly package: string;
}

/** The model, if the Hub cache holds all of it, whoever downloaded it. It looks at sizes only, and writes nothing. */
export async function findCached(model: HubModel, modelsIn: ModelsIn): Promise<CachedModel | undefined> {
  const cache = new RepoCache(model.repo);
  const commit = await cache.commitOf(model.revision);
  if (!commit) return undefined;
  const modelDir = cache.snapshot(commit);
  // A snapshot may hold only a smaller variant, which must not answer in place of the repository's default.
  const name = model.package ?? CATALOGUE.find((entry) => entry.repo === model.repo && entry.isDefault)?.package;
  const chosen = chooseModel(model.name, await modelsInSnapshot(modelDir, modelsIn), name);
  if (!chosen) return undefined;
  const bytes = await sizeIfComplete(modelDir, model.files ?? chosen.required.map((path) => ({ path })));
  return bytes === undefined ? undefined : { modelDir, package: chosen.packages[0] };
}

export async function modelsInSnapshot(snapshot: string, modelsIn: ModelsIn): Promise<ModelFiles[]> {
  return modelsIn(await listFolder(snapshot).catch(() => []));
}

export async function sizeIfComplete(modelDir: string, files: readonly WantedFile[]): Promise<number | undefined> {
  let total = 0;
  for (const { path, size } of files) {
    const found = await fileSize(join(modelDir, path));
    if (found === undefined || found !== (size ?? found)) return undefined;
    total += found;
  }
  return total;
}
