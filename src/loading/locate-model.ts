import { basename, dirname, join, resolve } from 'node:path';
import { chooseEngine } from '../backends/index.js';
import { KevError } from '../core/errors.js';
import type { LoadOptions } from '../core/options.js';
import { formatCount } from '../core/wording.js';
import type { ModelFolder } from '../families/family.js';
import { familyOf, modelsIn } from '../families/index.js';
import { explain } from '../files/model-files.js';
import {
  BUNDLED,
  bundledDir,
  embedderNamed,
  STARTER,
  STARTER_1,
  STARTER_1_FINGERPRINT,
  STARTER_NOTICE,
} from '../store/catalogue.js';
import type { ModelChoice, NamedModel } from '../store/hub/named-model.js';
import { chooseSubfolder, isWhole, listFolder, type ModelUse, notAModelFolder } from '../store/model-layout.js';

export interface LocatedModel extends ModelFolder {
  readonly modelDir: string;
  /** What a named model is called in `served_by`. */
  readonly name: string | undefined;
  /** Its packages, and the files and folders beside them that it may read. */
  readonly parts: readonly string[];
}

/** Finds the model to run: in the given folder, else the named one, else `KEV_MODEL`, else the starter. */
export async function locateModel(choice: ModelChoice): Promise<LocatedModel> {
  const { modelDir, name, packages, absent, pullRest } = await folderOf(choice);
  const present = await listFolder(modelDir).catch(async (error) => {
    throw await explain(error, modelDir, () => notAModelFolder(modelDir, 'is not a folder'));
  });
  const paths = [...present, ...(absent?.keys() ?? [])];
  const subfolder = chooseSubfolder(modelDir, modelsIn(paths), choice.package, packages?.[0]);
  if (subfolder) {
    if (name === undefined && choice.package === undefined) {
      choice.notify?.(`using the model in ${subfolder.modelDir}; give a model's own folder to choose it`);
    }
    return { ...(await locateModel(subfolder)), name };
  }
  if (!modelsIn(paths).some((model) => isWhole(model, paths))) await refusePartOfModel(modelDir);
  const folder = await familyOf(paths).read({
    modelDir,
    paths,
    package: choice.package,
    namedPackage: packages?.[0],
    absent,
  });
  const others = modelsIn(paths).flatMap(({ wanted, packages }) => wanted.filter((path) => !packages.includes(path)));
  const parts = [...folder.packages, ...others.map((path) => join(modelDir, path))];
  const open =
    absent?.size && choice.package === undefined ? withWindowNotice(folder, pullRest as string) : folder.open;
  return { ...folder, open, modelDir, name, parts };
}

/** The graph that these options ask for. A package may yet fail the fast graph's check. */
export function graphAskedFor({ engine, graph }: Pick<LoadOptions, 'engine' | 'graph'>): ModelUse['forGraph'] {
  return chooseEngine(engine) === 'portable' && graph !== 'faithful' ? 'fast' : 'faithful';
}

function withWindowNotice(folder: ModelFolder, pullRest: string): ModelFolder['open'] {
  return async (backend, options) => {
    const runner = await folder.open(backend, options);
    if (runner.servedBy.graph === 'fast') return runner;
    const window = `${formatCount(runner.window.tokens)} tokens and ${runner.window.options} options`;
    options.notify(
      `only part of this model is downloaded, and without the fast graph it reads at most ${window}; for the whole model's window, run "${pullRest}"`,
    );
    return runner;
  };
}

async function folderOf(choice: ModelChoice): Promise<{ modelDir: string } & Partial<NamedModel>> {
  if (choice.modelDir !== undefined) return { modelDir: resolve(choice.modelDir) };
  const given = nameIn(choice);
  if (given === undefined) choice.notify?.(STARTER_NOTICE);
  const name = given ?? STARTER;
  if (BUNDLED.has(name)) return { modelDir: bundledDir(name), name };
  const encoder = embedderNamed(name)?.name;
  if (encoder) {
    const { locateEncoder } = await import('../embedders/locate.js');
    return { modelDir: await locateEncoder(encoder, choice), name: encoder };
  }
  const use = { isForPortable: chooseEngine(choice.engine) === 'portable', ...choice };
  return (await import('../store/hub/named-model.js')).locateNamedModel(name, use, modelsIn);
}

function nameIn({ model }: ModelChoice): string | undefined {
  return model ?? (process.env.KEV_MODEL?.trim() || undefined);
}

/** The name to load for a user's file with this fingerprint: starter-1, if it made the file and no other model is named. */
export function modelThatMade(file: string, fingerprint: unknown, choice: ModelChoice): string | undefined {
  const isStarter = choice.modelDir === undefined && (nameIn(choice) ?? STARTER) === STARTER;
  if (!isStarter || fingerprint !== STARTER_1_FINGERPRINT) return choice.model;
  choice.notify?.(
    `${file} was made with the earlier starter, so ${STARTER_1} answers; make it again to use the new one`,
  );
  return STARTER_1;
}

/** A taught file needs its embedder anyway, so a model that is built on that one need not be named. */
export function embedderModelFor(taughtOn: string | undefined, choice: ModelChoice): string | undefined {
  const isUnnamed = choice.modelDir === undefined && nameIn(choice) === undefined;
  return isUnnamed && taughtOn !== undefined ? embedderNamed(taughtOn)?.name : undefined;
}

async function refusePartOfModel(path: string): Promise<void> {
  const [parent, part] = [dirname(path), basename(path)];
  const paths = await listFolder(parent).catch((): string[] => []);
  const whole = modelsIn(paths).find(({ packages }) => packages.some((each) => each.startsWith(`${part}/`)));
  if (!whole || !isWhole(whole, paths)) return;
  const message = `${path} is one part of a model; give --model-dir ${parent}, with --package ${part} to run only that part`;
  throw new KevError('model_not_found', message, { details: { path } });
}
