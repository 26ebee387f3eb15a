import { join } from 'node:path';
import { cacheDir } from './cache-dir.js';
import { findEntry } from './cache-entry.js';
import { BUNDLED, bundledDir, CATALOGUE, type CatalogueEntry, EMBEDDERS, type EmbedderEntry } from './catalogue.js';
import { builtEncoderDir } from './derived-files.js';
import { bytesUnder, fileSize, namesIn } from './disk-usage.js';
import { type CachedModel, heldOf, readSnapshot } from './hub/cached-model.js';
import { RepoCache, repoOfFolder } from './hub/layout.js';
import { hubCacheDir } from './hub/settings.js';
import { chooseModel, type ModelsIn, type ModelUse, neededPackages } from './model-layout.js';

export interface ListedModel {
  /** What `--model` or `--embedder` takes. */
  readonly name: string;
  readonly status: 'bundled' | 'downloaded' | 'partial' | 'missing';
  /** The whole model's, or with `missing_packages` what is there. */
  readonly bytes: number;
  readonly description: string;
  /** The model folder, when the model is downloaded. */
  readonly path?: string | undefined;
  readonly repo?: string;
  readonly commit?: string;
  readonly package?: string;
  /** Those that a download for one engine left out. */
  readonly missing_packages?: readonly string[];
  /** The download for the portable engine, where that needs less. */
  readonly portable_bytes?: number | undefined;
}

/**
 * The bundled models, the catalogue, and whatever else in the Hub cache is laid out like a model. It asks no server.
 * A model counts as downloaded when it has what `use` needs.
 */
export async function listModels(modelsIn: ModelsIn, use: ModelUse = {}): Promise<ListedModel[]> {
  const bundled = await Promise.all(
    Array.from(BUNDLED, async ([name, description]): Promise<ListedModel> => {
      const path = bundledDir(name);
      return { name, status: 'bundled', bytes: await bytesUnder(path), description, path };
    }),
  );
  const embedders = await Promise.all(EMBEDDERS.map(describeEmbedder));
  const listed = await Promise.all(CATALOGUE.map((entry) => describeEntry(entry, modelsIn, use)));
  const repos = (await namesIn(hubCacheDir())).flatMap((name) => repoOfFolder(name) ?? []);
  const others = await Promise.all(repos.map((repo) => unlistedModels(new RepoCache(repo), modelsIn, use)));
  const built = await Promise.all(repos.map((repo) => unlistedEmbedders(new RepoCache(repo))));
  return [...bundled, ...embedders, ...listed, ...others.flat(), ...built.flat()];
}

async function describeEmbedder(entry: EmbedderEntry): Promise<ListedModel> {
  const { name, description, repo, revision: commit, files } = entry;
  const listed = { name, description, repo, commit };
  if (!files)
    return { ...listed, status: 'bundled', bytes: await bytesUnder(bundledDir(name)), path: bundledDir(name) };
  const cache = new RepoCache(repo);
  const sizes = await Promise.all(files.map(({ path }) => fileSize(join(cache.snapshot(commit), path))));
  const built = await findEntry(builtEncoderDir(cacheDir(), repo, commit));
  const isWhole = built || files.every(({ size }, at) => size === sizes[at]);
  const status = isWhole ? 'downloaded' : sizes.some(Boolean) ? 'partial' : 'missing';
  return { ...listed, status, bytes: files.reduce((total, { size = 0 }) => total + size, 0), path: built?.path };
}

async function describeEntry(entry: CatalogueEntry, modelsIn: ModelsIn, use: ModelUse): Promise<ListedModel> {
  const { name, description, repo, revision: commit, files } = entry;
  const { modelDir, models, pins } = await readSnapshot(new RepoCache(repo), commit, modelsIn, files);
  const model = chooseModel(name, models, entry.package);
  const held = model && (await heldOf(modelDir, model, pins, files));
  const status = held ? 'downloaded' : (await isBegun(entry)) ? 'partial' : 'missing';
  const bytes = entry.approximateBytes ?? files.reduce((total, file) => total + (file.size ?? 0), 0);
  const listed = {
    name,
    status,
    bytes,
    description,
    path: held && join(modelDir, model.folder ?? ''),
    repo,
    commit,
    package: entry.package,
  } as const;
  return {
    ...listed,
    portable_bytes: entry.approximatePortableBytes,
    ...(held && shortfall(model.packages, held, use)),
  };
}

/** How a model that lacks packages differs from a whole one. */
function shortfall(
  packages: readonly string[],
  { bytes, absent }: { bytes: number; absent: CachedModel['absent'] },
  use: ModelUse,
): Partial<ListedModel> {
  if (absent.size === 0) return {};
  const isEnough = !neededPackages(packages, use).some((name) => absent.has(name));
  return { bytes, missing_packages: [...absent.keys()], ...(!isEnough && { status: 'partial', path: undefined }) };
}

/** Variants share a tokenizer, so only the package's own files count. */
async function isBegun({ repo, revision, package: packageName, files }: CatalogueEntry): Promise<boolean> {
  const cache = new RepoCache(repo);
  const traces = files
    .filter(({ path }) => path.startsWith(`${packageName}/`))
    .flatMap(({ path, sha256 }) => [join(cache.snapshot(revision), path), cache.partial(sha256)]);
  return (await Promise.all(traces.map(fileSize))).some((size) => size !== undefined);
}

async function unlistedModels(cache: RepoCache, modelsIn: ModelsIn, use: ModelUse): Promise<ListedModel[]> {
  const { repo } = cache;
  const models: ListedModel[] = [];
  for (const commit of await namesIn(cache.snapshot(''))) {
    const { modelDir: path, models: found, pins } = await readSnapshot(cache, commit, modelsIn);
    for (const model of found) {
      const [name] = model.packages;
      if (CATALOGUE.some((entry) => entry.repo === repo && entry.revision === commit && entry.package === name))
        continue;
      const held = await heldOf(path, model, pins);
      if (!held) continue;
      const id = await shortestId(cache, commit);
      const whole = {
        name: id,
        status: 'downloaded',
        bytes: held.bytes,
        description: name,
        path: join(path, model.folder ?? ''),
        repo,
        commit,
        package: name,
      } as const;
      models.push({ ...whole, ...shortfall(model.packages, held, use) });
    }
  }
  return models;
}

/** Those that `--embedder` has built a package from. */
async function unlistedEmbedders(cache: RepoCache): Promise<ListedModel[]> {
  const { repo } = cache;
  const models: ListedModel[] = [];
  for (const commit of await namesIn(cache.snapshot(''))) {
    const isListed = EMBEDDERS.some((entry) => entry.files && entry.repo === repo && entry.revision === commit);
    const path = isListed ? undefined : (await findEntry(builtEncoderDir(cacheDir(), repo, commit)))?.path;
    if (!path) continue;
    const [name, bytes] = [await shortestId(cache, commit), await bytesUnder(path)];
    models.push({ name, status: 'downloaded', bytes, description: 'an embedder, for teaching', path, repo, commit });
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
