import { existsSync } from 'node:fs';
import { KevError } from '../../core/errors.js';
import type { ModelsIn } from '../model-layout.js';
import { type CachedModel, findCached } from './cached-model.js';
import { type HubModel, parseModelName } from './model-name.js';
import { hubCacheDir, isSwitchedOn } from './settings.js';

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

/** Finds a catalogue name or a Hub id in the Hub cache. The network code is loaded only when it has work to do. */
export async function locateNamedModel(
  name: string,
  choice: ModelChoice,
  modelsIn: ModelsIn,
): Promise<CachedModel & { name: string | undefined }> {
  const model = parseModelName(name, modelsIn, choice.package);
  const cached = await obtain(model, choice, modelsIn);
  // The id alone does not tell a chosen package from the repository's other models.
  const isNamedByPackage = choice.package !== undefined && !model.files && !modelsIn([cached.package])[0]?.isOnlyModel;
  return { ...cached, name: isNamedByPackage ? undefined : model.name };
}

async function obtain(model: HubModel, choice: ModelChoice, modelsIn: ModelsIn): Promise<CachedModel> {
  const cached = await findCached(model, modelsIn);
  if (cached && !choice.refresh) return cached;
  if (!cached) {
    if (!model.files && existsSync(model.name)) {
      throw missing(model, `it is a folder here, so give it as --model-dir, or write ${model.repo}@main for the Hub's`);
    }
    if (isSwitchedOn('HF_HUB_OFFLINE')) throw missing(model, 'unset HF_HUB_OFFLINE, which forbids downloading it');
    if (!choice.download) throw missing(model, `run "kev-serve pull ${model.name}", or load it with download: true`);
  }

  try {
    return await (await import('./pull.js')).pull(model, modelsIn, choice);
  } catch (error) {
    if (!cached || !(error instanceof KevError && error.details.unreachable)) throw error;
    // A pull removes the files that it finds damaged.
    if (!(await findCached(model, modelsIn))) throw error;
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
