import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { KevError } from '../core/errors.js';
import { type HybridSettings, type RowBucket, rowBucketNamed } from '../core/hybrid/buckets.js';
import { quote } from '../core/wording.js';
import { namesIn } from './disk-usage.js';
import { packageFingerprint } from './fingerprint.js';
import { readHybridSettings } from './hybrid-settings.js';
import { packagesAmong } from './package-choice.js';

// Kev 0.8B's layout: tokenizer.json, and a folder for each package with its config.json. One also has the embeddings.

const FUSED = 'fused';
export const EMBEDDINGS = 'embeddings.f16';

export interface HybridPackage {
  readonly path: string;
  /** Undefined for the fused package. */
  readonly row: RowBucket | undefined;
}

export interface HybridFolder {
  /** The fused one first, then the shortest rows. */
  readonly packages: readonly [HybridPackage, ...HybridPackage[]];
  readonly embeddingsPath: string;
  readonly settings: HybridSettings;
}

/** Whether the layout gives this name to a package's folder. */
export function isHybridFolder(name: string): boolean {
  return name === FUSED || rowBucketNamed(name) !== undefined;
}

/** In the order of `packages`. */
export function hybridFoldersAmong(names: readonly string[]): string[] {
  const tokens = (name: string): number => rowBucketNamed(name)?.tokens ?? 0;
  return [...new Set(names)].filter(isHybridFolder).sort((a, b) => tokens(a) - tokens(b) || (a < b ? -1 : 1));
}

/** Undefined for a folder in another layout. With `givenPackage`, that package alone answers. */
export async function readHybridFolder(
  modelDir: string,
  names: readonly string[],
  givenPackage: string | undefined,
): Promise<HybridFolder | undefined> {
  const folders = hybridFoldersAmong(names);
  const found: HybridPackage[] = [];
  for (const folder of folders) {
    const row = rowBucketNamed(folder);
    for (const name of packagesAmong(await namesIn(join(modelDir, folder)))) {
      found.push({ path: join(modelDir, folder, name), row });
    }
  }
  if (found.length === 0) return undefined;

  const embeddings = folders.map((folder) => join(modelDir, folder, EMBEDDINGS));
  const packages = choose(found, modelDir, givenPackage);
  const configOf = ({ path }: HybridPackage): string => join(dirname(path), 'config.json');
  // A package that was not chosen may state a setting that the chosen one leaves out.
  const configs = found.filter((each) => packages.includes(each) || existsSync(configOf(each))).map(configOf);
  return {
    packages,
    embeddingsPath: embeddings.find((path) => existsSync(path)) ?? join(modelDir, 'L512_K16', EMBEDDINGS),
    settings: await readHybridSettings(configs),
  };
}

/** A package is named by its path or its folder's, from the working folder or the model's. */
function choose(found: HybridPackage[], modelDir: string, given: string | undefined): HybridFolder['packages'] {
  const meant = given === undefined ? undefined : [resolve(given), resolve(modelDir, given)].map(real);
  const chosen = found.filter(({ path }) => !meant || [path, dirname(path)].some((each) => meant.includes(real(each))));
  const packages = found.map(({ path }) => relative(modelDir, path));
  const details = { path: modelDir, packages };
  const [first, ...rest] = chosen;
  if (!first) {
    const message = `${modelDir} has no package ${quote(given as string)}; choose one of ${packages.join(', ')}`;
    throw new KevError('model_not_found', message, { details });
  }
  if (new Set(chosen.map(({ path }) => dirname(path))).size === chosen.length) return [first, ...rest];
  const message = `${modelDir} holds several packages in one folder (${packages.join(', ')}); remove one, or choose with --package`;
  throw new KevError('model_ambiguous', message, { details });
}

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

/** A hash of all that decides the logits: the packages, the embeddings and the settings. */
export async function hybridFingerprint(folder: HybridFolder, cacheRoot: string): Promise<string> {
  const hash = createHash('sha256').update(JSON.stringify(folder.settings));
  for (const path of [...folder.packages.map((each) => each.path), folder.embeddingsPath]) {
    hash.update(await packageFingerprint(path, cacheRoot));
  }
  return hash.digest('hex');
}
