import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { KevError } from '../core/errors.js';
import { explain } from '../files/model-files.js';
import { CATALOGUE, type CatalogueEntry, STARTER, STARTER_DIR } from './catalogue.js';
import { namesIn } from './disk-usage.js';
import { type HybridFolder, isHybridFolder, readHybridFolder } from './hybrid-folder.js';
import { defaultPackage, packagesAmong } from './package-choice.js';

export interface ModelChoice {
  readonly model?: string | undefined;
  readonly modelDir?: string | undefined;
  readonly package?: string | undefined;
  readonly download?: boolean | undefined;
  /** Asks the Hub for a branch's newest commit, and checks and repairs what is cached. */
  readonly refresh?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onDownload?: ((bytes: number, totalBytes: number) => void) | undefined;
  readonly notify?: ((message: string) => void) | undefined;
}

export interface ModelFolder {
  readonly modelDir: string;
  readonly packagePath: string;
  /** What a named model is called in `served_by`. */
  readonly name?: string;
  /** For Kev 0.8B's layout, which has several packages. `packagePath` is then the first. */
  readonly hybrid?: HybridFolder;
}

const STARTER_NOTICE =
  'using the small bundled starter model, which is not Kev; for Kev, add --model kev-0.8b, or the older and smaller --model kev-0.5b';

/** Finds the package to run: in the given folder, else the named model's, else `KEV_MODEL`'s, else the starter's. */
export async function locateModel(choice: ModelChoice): Promise<ModelFolder> {
  if (choice.modelDir !== undefined) return inFolder(resolve(choice.modelDir), choice.package);
  const name = choice.model ?? (process.env.KEV_MODEL?.trim() || undefined);
  if (name === undefined) choice.notify?.(STARTER_NOTICE);
  if (name === undefined || name === STARTER)
    return { ...(await inFolder(STARTER_DIR, choice.package)), name: STARTER };
  const named = await (await import('./hub/named-model.js')).locateNamedModel(name, choice);
  return { ...named, ...(await asHybrid(named.modelDir, await namesIn(named.modelDir), choice.package)) };
}

/** What a model is called when nothing names it. */
export function plainName({ modelDir, packagePath, hybrid }: ModelFolder): string {
  return hybrid ? basename(modelDir) : basename(packagePath, '.mlpackage');
}

/** The catalogue's, for a model of the same package or layout, wherever its folder came from. */
export function defaultUnits({ packagePath, hybrid }: ModelFolder): CatalogueEntry['units'] {
  const isAlike = (entry: CatalogueEntry): boolean =>
    hybrid ? isHybridFolder(dirname(entry.package)) : entry.package === basename(packagePath);
  return CATALOGUE.find(isAlike)?.units ?? 'all';
}

async function asHybrid(
  modelDir: string,
  names: readonly string[],
  givenPackage: string | undefined,
): Promise<ModelFolder | undefined> {
  const hybrid = await readHybridFolder(modelDir, names, givenPackage);
  return hybrid && { modelDir, packagePath: hybrid.packages[0].path, hybrid };
}

async function inFolder(modelDir: string, givenPackage: string | undefined): Promise<ModelFolder> {
  const names = await readdir(modelDir).catch(async (error) => {
    throw await explain(error, modelDir, () => notFound(modelDir, 'is no folder'));
  });
  const hybrid = await asHybrid(modelDir, names, givenPackage);
  if (hybrid) return hybrid;
  if (!names.includes('tokenizer')) refusePartOfHybrid(modelDir);
  if (givenPackage === undefined) {
    const chosen = defaultPackage(modelDir, packagesAmong(names));
    if (chosen) return { modelDir, packagePath: join(modelDir, chosen) };
    throw notFound(modelDir, modelDir.endsWith('.mlpackage') ? 'is itself a package' : 'holds no .mlpackage');
  }
  // A path is relative to the working folder. A bare name that is not found there is looked up in the model folder.
  const isInModelDir = !existsSync(givenPackage) && names.includes(givenPackage);
  return { modelDir, packagePath: isInModelDir ? join(modelDir, givenPackage) : resolve(givenPackage) };
}

function refusePartOfHybrid(path: string): void {
  const parent = dirname(path);
  if (!isHybridFolder(basename(path)) || !existsSync(join(parent, 'tokenizer.json'))) return;
  const message = `${path} is one part of a model; give --model-dir ${parent}, with --package ${basename(path)} to run only that part`;
  throw new KevError('model_not_found', message, { details: { path } });
}

function notFound(path: string, problem: string): KevError {
  return new KevError('model_not_found', `${path} ${problem}; give the model's top folder, which holds its tokenizer`, {
    details: { path },
  });
}
