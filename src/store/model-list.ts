import { join } from 'node:path';
import { BUNDLED, bundledDir, CATALOGUE, type CatalogueEntry } from './catalogue.js';
import { bytesUnder, fileSize, namesIn } from './disk-usage.js';
import { findCached, modelsInSnapshot, sizeIfComplete } from './hub/cached-model.js';
import { RepoCache, repoOfFolder } from './hub/layout.js';
import { hubCacheDir } from './hub/settings.js';
import type { ModelsIn } from './model-layout.js';

export interface ListedModel {
  /** What `--model` takes. */
  readonly name: string;
  readonly status: 'bundled' | 'downloaded' | 'partial' | 'missing';
  readonly bytes: number;
  readonly description: string;
  /** The model folder, when the model is all there. */
  readonly path?: string | undefined;
  readonly repo?: string;
  readonly commit?: string;
  readonly package?: string;
}

/** The bundled models, the catalogue, and whatever else in the Hub cache is laid out like a model. It asks no server. */
export async function listModels(modelsIn: ModelsIn): Promise<ListedModel[]> {
  const bundled = await Promise.all(
    Array.from(BUNDLED, async ([name, description]): Promise<ListedModel> => {
      const path = bundledDir(name);
      return { name, status: 'bundled', bytes: await bytesUnder(path), description, path };
    }),
  );
  const listed = await Promise.all(CATALOGUE.map((entry) => describeEntry(entry, modelsIn)));
  const repos = (await namesIn(hubCacheDir())).flatMap((name) => repoOfFolder(name) ?? []);
  const others = await Promise.all(repos.map((repo) => unlistedModels(new RepoCache(repo), modelsIn)));
  return [...bundled, ...listed, ...others.flat()];
}

async function describeEntry(entry: CatalogueEntry, modelsIn: ModelsIn): Promise<ListedModel> {
  const { name, description, repo, revision: commit, files } = entry;
  const path = (await findCached(entry, modelsIn))?.modelDir;
  const status = path ? 'downloaded' : (await isBegun(entry)) ? 'partial' : 'missing';
  const bytes = entry.approximateBytes ?? files.reduce((total, file) => total + (file.size ?? 0), 0);
  return { name, status, bytes, description, path, repo, commit, package: entry.package };
}

/** Variants share a tokenizer, so only the package's own files count. */
async function isBegun({ repo, revision, package: packageName, files }: CatalogueEntry): Promise<boolean> {
  const cache = new RepoCache(repo);
  const traces = files
    .filter(({ path }) => path.startsWith(`${packageName}/`))
    .flatMap(({ path, sha256 }) => [join(cache.snapshot(revision), path), cache.partial(sha256)]);
  return (await Promise.all(traces.map(fileSize))).some((size) => size !== undefined);
}

async function unlistedModels(cache: RepoCache, modelsIn: ModelsIn): Promise<ListedModel[]> {
  const { repo } = cache;
  const models: ListedModel[] = [];
  for (const commit of await namesIn(cache.snapshot(''))) {
    const path = cache.snapshot(commit);
    for (const { packages, required } of await modelsInSnapshot(path, modelsIn)) {
      const [name] = packages;
      if (CATALOGUE.some((entry) => entry.repo === repo && entry.revision === commit && entry.package === name))
        continue;
      const bytes = await sizeIfComplete(
        path,
        required.map((file) => ({ path: file })),
      );
      if (bytes === undefined) continue;
      const id = await shortestId(cache, commit);
      models.push({ name: id, status: 'downloaded', bytes, description: name, path, repo, commit, package: name });
    }
  }
  return models;
}

async function shortestId(cache: RepoCache, commit: string): Promise<string> {
  if ((await cache.commitOf('main')) === commit) return cache.repo;
  for (const ref of await namesIn(cache.ref(''))) {
    if ((await cache.commitOf(ref)) === commit) return `${cache.repo}@${ref}`;
  }
  return `${cache.repo}@${commit}`;
}
