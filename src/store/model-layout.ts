import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { KevError } from '../core/errors.js';
import { quote } from '../core/wording.js';
import { CATALOGUE } from './catalogue.js';
import { namesIn } from './disk-usage.js';
import { WEIGHT_FILE } from './package-tree.js';

/** The files of one model. Paths are from the top of its folder or repository, with forward slashes. */
export interface ModelFiles {
  /** The first names the model. */
  readonly packages: readonly [string, ...string[]];
  /** The subfolder that is a whole model folder by itself, where the top holds one for each model. */
  readonly folder?: string;
  /** Its layout has no room for another model, so `--package` chooses a part of this one. */
  readonly isOnlyModel?: boolean;
  /** Each package holds all the weights. So a chosen one needs no other, and a fast graph needs only the first. */
  readonly isEachPackageEnough?: boolean;
  /** The portable engine's memory for each byte of its largest package. With it, a model that cannot fit is not downloaded. */
  readonly portableMemoryPerByte?: number;
  /** The files and folders to download where they exist, in order. */
  readonly wanted: readonly string[];
  /** What a snapshot must hold to count as downloaded. The last must be the last of `wanted` too. */
  readonly required: readonly string[];
}

/** The models among some paths. One rule serves for a folder, a Hub listing and a snapshot. */
export type ModelsIn = (paths: readonly string[]) => ModelFiles[];

/** What a model is wanted for. */
export interface ModelUse {
  /** Core ML's is `faithful`. Without one, every package is needed. */
  readonly forGraph?: 'fast' | 'faithful' | undefined;
  readonly package?: string | undefined;
  /** It is to run on this machine's portable engine. */
  readonly isForPortable?: boolean | undefined;
}

const IN_PACKAGE = ['Manifest.json', 'Data/com.apple.CoreML/model.mlmodel', WEIGHT_FILE];

/** Judged by its last file alone, so that any other that is missing gets an error of its own. */
export function isWhole({ required }: ModelFiles, paths: readonly string[]): boolean {
  return paths.includes(required.at(-1) as string);
}

export function filesOfPackage(packagePath: string): string[] {
  return IN_PACKAGE.map((path) => `${packagePath}/${path}`);
}

/** The names in a folder and in its subfolders, which is as deep as any layout looks. */
export async function listFolder(folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    paths.push(entry.name);
    if (!entry.isFile())
      for (const name of await namesIn(join(folder, entry.name))) paths.push(`${entry.name}/${name}`);
  }
  return paths;
}

export function packagesAmong(names: readonly string[]): string[] {
  // Archives made on a Mac add a hidden "._" twin of every name.
  return [...new Set(names)].filter((name) => name.endsWith('.mlpackage') && !name.startsWith('._')).sort();
}

/** Whether `name` is that of one of these packages, or of its folder. */
export function namesPackage(name: string, packages: readonly string[]): boolean {
  return packages.some((path) => name === path || name === path.split('/')[0]);
}

/** Of packages that are each enough, those that this use needs. */
export function neededPackages(packages: readonly string[], { forGraph, package: name }: ModelUse): readonly string[] {
  if (!forGraph || (forGraph === 'faithful' && name === undefined)) return packages;
  const named = packages.filter((path) => name !== undefined && namesPackage(name, [path]));
  return named.length > 0 ? named : packages.slice(0, 1);
}

/** Whether `path` is `folder`, or lies below it. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The model that answers when none is named, or undefined if there is none. `source` is a folder or a Hub id. */
export function defaultModel(source: string, models: readonly ModelFiles[]): ModelFiles | undefined {
  const packages = models.map((model) => model.packages[0]);
  const listed = CATALOGUE.find((entry) => entry.isDefault && packages.includes(entry.package));
  if (listed || models.length <= 1) return models[listed ? packages.indexOf(listed.package) : 0];
  const message = `${source} holds several packages (${packages.join(', ')}); choose one with --package`;
  throw new KevError('model_ambiguous', message, { details: { path: source, packages } });
}

/** The model that holds the package `name`, else the default one. */
export function chooseModel(source: string, models: readonly ModelFiles[], name?: string): ModelFiles | undefined {
  if (name === undefined) return defaultModel(source, models);
  return models.find((model) => model.isOnlyModel || namesPackage(name, model.packages));
}

/** Where `top` has a subfolder for each model: the chosen one's, with the package that `given` names in it, if any. */
export function chooseSubfolder(
  top: string,
  models: readonly ModelFiles[],
  given: string | undefined,
  namedPackage: string | undefined,
): { modelDir: string; package: string | undefined } | undefined {
  if (!models[0]?.folder) return undefined;
  const packages = models.map((model) => model.packages[0]);
  // It may be a path from the working folder.
  const name = given && relative(top, existsSync(join(top, given)) ? join(top, given) : given).replaceAll(sep, '/');
  const folder = chooseModel(top, models, namedPackage ?? name)?.folder;
  if (!folder) throw noSuchPackage(top, given as string, packages);
  return { modelDir: join(top, folder), package: name?.slice(folder.length + 1) || undefined };
}

export function noSuchPackage(path: string, given: string, packages: readonly string[]): KevError {
  const message = `${path} has no package ${quote(given)}; choose one of ${packages.join(', ')}`;
  return new KevError('model_not_found', message, { details: { path, packages } });
}

export function notAModelFolder(path: string, problem: string): KevError {
  return new KevError('model_not_found', `${path} ${problem}; give the model's top folder, which holds its tokenizer`, {
    details: { path },
  });
}
