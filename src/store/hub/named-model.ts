import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { KevError } from '../../core/errors.js';
import type { ModelChoice, ModelFolder } from '../model-folder.js';
import { type CachedModel, findCached } from './cached-model.js';
import { type HubModel, parseModelName } from './model-name.js';
import { hubCacheDir, isSwitchedOn } from './settings.js';

/** Finds a catalogue name or a Hub id in the Hub cache. The network code is loaded only when it has work to do. */
export async function locateNamedModel(name: string, choice: ModelChoice): Promise<ModelFolder> {
  const model = parseModelName(name, choice.package);
  const { modelDir, package: chosen } = await obtain(model, choice);
  // The id alone does not tell a chosen package from the repository's others. Kev 0.8B's, in their folders, are one model.
  const isNamedByPackage = choice.package !== undefined && !model.files && !chosen.includes('/');
  return { modelDir, packagePath: join(modelDir, chosen), name: isNamedByPackage ? undefined : model.name };
}

async function obtain(model: HubModel, choice: ModelChoice): Promise<CachedModel> {
  const cached = await findCached(model);
  if (cached && !choice.refresh) return cached;
  if (!cached) {
    if (!model.files && existsSync(model.name)) {
      throw missing(model, `it is a folder here, so give it as --model-dir, or write ${model.repo}@main for the Hub's`);
    }
    if (isSwitchedOn('HF_HUB_OFFLINE')) throw missing(model, 'unset HF_HUB_OFFLINE, which forbids downloading it');
    if (!choice.download) throw missing(model, `run "kev-serve pull ${model.name}", or load it with download: true`);
  }

  try {
    return await (await import('./pull.js')).pull(model, choice);
  } catch (error) {
    if (!cached || !(error instanceof KevError && error.details.unreachable)) throw error;
    // A pull removes the files that it finds damaged.
    if (!(await findCached(model))) throw error;
    choice.notify?.(`the cached ${model.name} was not checked or updated, because ${error.message}`);
    return cached;
  }
}

function missing({ name }: HubModel, remedy: string): KevError {
  const path = hubCacheDir();
  return new KevError('model_not_found', `${name} is not in the Hub cache (${path}); ${remedy}`, {
    details: { model: name, path },
  });
}
