import { join } from 'node:path';
import { CATALOGUE } from '../catalogue.js';
import { fileSize, namesIn } from '../disk-usage.js';
import { defaultPackage, packagesAmong } from '../package-choice.js';
import { RepoCache } from './layout.js';
import type { HubModel } from './model-name.js';
import { essentialFiles, essentialHybridFiles, type WantedFile } from './needed-files.js';

export interface CachedModel {
  readonly modelDir: string;
  readonly package: string;
}

/** The model, if the Hub cache holds all of it, whoever downloaded it. It looks at sizes only, and writes nothing. */
export async function findCached(model: HubModel): Promise<CachedModel | undefined> {
  const cache = new RepoCache(model.repo);
  const commit = await cache.commitOf(model.revision);
  if (!commit) return undefined;
  const modelDir = cache.snapshot(commit);
  const hybrid = await essentialHybridFiles(modelDir);
  const chosen =
    hybrid?.package ??
    model.package ??
    // A snapshot may hold only a smaller variant, which must not answer in place of the repository's default.
    CATALOGUE.find((entry) => entry.repo === model.repo && entry.isDefault)?.package ??
    defaultPackage(model.name, packagesAmong(await namesIn(modelDir)));
  if (!chosen) return undefined;
  const bytes = await sizeIfComplete(modelDir, model.files ?? hybrid?.files ?? essentialFiles(chosen));
  return bytes === undefined ? undefined : { modelDir, package: chosen };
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
