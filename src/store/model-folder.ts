import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { KevError } from '../core/errors.js';
import { explain } from '../files/model-files.js';
import { CATALOGUE, STARTER_DIR } from './catalogue.js';

export interface ModelChoice {
  readonly model?: string | undefined;
  readonly modelDir?: string | undefined;
  readonly package?: string | undefined;
  readonly download?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onDownload?: ((bytes: number, totalBytes: number) => void) | undefined;
  readonly notify?: ((message: string) => void) | undefined;
}

export interface ModelFolder {
  readonly modelDir: string;
  readonly packagePath: string;
  /** What a named model is called in `served_by`. */
  readonly name?: string;
}

const STARTER_NOTICE =
  'using the small bundled starter model, which is not Kev; ' +
  `for Kev, download https://huggingface.co/${CATALOGUE[0].repo} and pass that folder as --model-dir`;

/** Finds the package to run. With no folder, that is the bundled starter. */
export async function locateModel({
  modelDir: givenDir,
  package: givenPackage,
  notify,
}: ModelChoice): Promise<ModelFolder> {
  if (givenDir === undefined) notify?.(STARTER_NOTICE);
  const modelDir = resolve(givenDir ?? STARTER_DIR);
  const names = await readdir(modelDir).catch(async (error) => {
    throw await explain(error, modelDir, () => notFound(modelDir, 'is no folder'));
  });
  if (givenPackage === undefined) return { modelDir, packagePath: join(modelDir, defaultPackage(modelDir, names)) };
  // A path is relative to the working folder. A bare name that is not found there is looked up in the model folder.
  const isInModelDir = !existsSync(givenPackage) && names.includes(givenPackage);
  return { modelDir, packagePath: isInModelDir ? join(modelDir, givenPackage) : resolve(givenPackage) };
}

function defaultPackage(modelDir: string, names: readonly string[]): string {
  // Archives made on a Mac add a hidden "._" twin of every name.
  const packages = names.filter((name) => name.endsWith('.mlpackage') && !name.startsWith('._')).sort();
  const listed = CATALOGUE.find((entry) => packages.includes(entry.package));
  if (listed) return listed.package;
  const [only, second] = packages;
  if (!only) throw notFound(modelDir, modelDir.endsWith('.mlpackage') ? 'is itself a package' : 'holds no .mlpackage');
  if (!second) return only;
  throw new KevError(
    'model_ambiguous',
    `${modelDir} holds several packages (${packages.join(', ')}); choose one with --package`,
    {
      details: { path: modelDir, packages },
    },
  );
}

function notFound(path: string, problem: string): KevError {
  return new KevError('model_not_found', `${path} ${problem}; give the folder that holds tokenizer/ and a .mlpackage`, {
    details: { path },
  });
}
