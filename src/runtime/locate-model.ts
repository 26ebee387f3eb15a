import { basename, dirname, join, resolve } from 'node:path';
import { KevError } from '../core/errors.js';
import type { ModelFolder } from '../families/family.js';
import { familyOf, modelsIn } from '../families/index.js';
import { explain } from '../files/model-files.js';
import { BUNDLED, bundledDir, STARTER, STARTER_1, STARTER_1_FINGERPRINT, STARTER_NOTICE } from '../store/catalogue.js';
import type { ModelChoice } from '../store/hub/named-model.js';
import { isWhole, listFolder, notAModelFolder } from '../store/model-layout.js';

export interface LocatedModel extends ModelFolder {
  readonly modelDir: string;
  /** What a named model is called in `served_by`. */
  readonly name: string | undefined;
  /** Its packages, and the files and folders beside them that it may read. */
  readonly parts: readonly string[];
}

/** Finds the model to run: in the given folder, else the named one, else `KEV_MODEL`, else the starter. */
export async function locateModel(choice: ModelChoice): Promise<LocatedModel> {
  const { modelDir, name, package: namedPackage } = await folderOf(choice);
  const paths = await listFolder(modelDir).catch(async (error) => {
    throw await explain(error, modelDir, () => notAModelFolder(modelDir, 'is no folder'));
  });
  if (!modelsIn(paths).some((model) => isWhole(model, paths))) await refusePartOfModel(modelDir);
  const folder = await familyOf(paths).read({ modelDir, paths, package: choice.package, namedPackage });
  const others = modelsIn(paths).flatMap(({ wanted, packages }) => wanted.filter((path) => !packages.includes(path)));
  return { ...folder, modelDir, name, parts: [...folder.packages, ...others.map((path) => join(modelDir, path))] };
}

async function folderOf(
  choice: ModelChoice,
): Promise<{ modelDir: string; name?: string | undefined; package?: string }> {
  if (choice.modelDir !== undefined) return { modelDir: resolve(choice.modelDir) };
  const given = nameIn(choice);
  if (given === undefined) choice.notify?.(STARTER_NOTICE);
  const name = given ?? STARTER;
  if (BUNDLED.has(name)) return { modelDir: bundledDir(name), name };
  return (await import('../store/hub/named-model.js')).locateNamedModel(name, choice, modelsIn);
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

async function refusePartOfModel(path: string): Promise<void> {
  const [parent, part] = [dirname(path), basename(path)];
  const paths = await listFolder(parent).catch((): string[] => []);
  const whole = modelsIn(paths).find(({ packages }) => packages.some((each) => each.startsWith(`${part}/`)));
  if (!whole || !isWhole(whole, paths)) return;
  const message = `${path} is one part of a model; give --model-dir ${parent}, with --package ${part} to run only that part`;
  throw new KevError('model_not_found', message, { details: { path } });
}
