import { existsSync } from 'node:fs';
import { KevError } from '../../core/errors.js';
import type { LoadOptions } from '../../core/options.js';
import { type ModelsIn, type ModelUse, neededPackages } from '../model-layout.js';
import { type CachedModel, findCached } from './cached-model.js';
import { type HubModel, parseModelName } from './model-name.js';
import { hubCacheDir, isSwitchedOn } from './settings.js';

export interface ModelChoice extends ModelUse {
  readonly model?: string | undefined;
  readonly modelDir?: string | undefined;
  readonly engine?: LoadOptions['engine'];
  readonly download?: boolean | undefined;
  /** Asks the Hub for a branch's newest commit, and checks and repairs what is cached. */
  readonly refresh?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onDownload?: ((bytes: number, totalBytes: number) => void) | undefined;
  readonly notify?: ((message: string) => void) | undefined;
}

export interface NamedModel extends CachedModel {
  readonly name: string | undefined;
  /** The command that downloads its absent packages. */
  readonly pullRest: string;
}

/** Finds a catalogue name or a Hub id in the Hub cache. The network code is loaded only when it has work to do. */
export async function locateNamedModel(name: string, choice: ModelChoice, modelsIn: ModelsIn): Promise<NamedModel> {
  const model = parseModelName(name, modelsIn, choice.package);
  const cached = await obtain(model, choice, modelsIn);
  // The id alone does not tell a chosen package from the repository's other models.
  const isNamedByPackage = choice.package !== undefined && !model.files && !modelsIn(cached.packages)[0]?.isOnlyModel;
  return { ...cached, name: isNamedByPackage ? undefined : model.name, pullRest: pullRest(model, cached) };
}

async function obtain(model: HubModel, choice: ModelChoice, modelsIn: ModelsIn): Promise<CachedModel> {
  const cached = await findCached(model, modelsIn);
  const isEnough = suffices(cached, choice);
  if (cached && isEnough && !choice.refresh) return cached;
  if (!isEnough) requireDownload(model, cached, choice);

  // The rest of a model comes from the commit that is there, wherever its branch has moved since.
  const wanted = cached && !choice.refresh ? { ...model, revision: cached.commit } : model;
  try {
    return await (await import('./pull.js')).pull(wanted, modelsIn, choice);
  } catch (error) {
    if (!isEnough || !(error instanceof KevError && error.details.unreachable)) throw error;
    // A pull removes the files that it finds damaged.
    const left = await findCached(model, modelsIn);
    if (!left || !suffices(left, choice)) throw error;
    choice.notify?.(`the cached ${model.name} was not checked or updated, because ${error.message}`);
    return left;
  }
}

function suffices(cached: CachedModel | undefined, use: ModelUse): boolean {
  return cached !== undefined && lacking(cached, use).length === 0;
}

function lacking({ packages, absent }: CachedModel, use: ModelUse): string[] {
  return neededPackages(packages, use).filter((name) => absent.has(name));
}

/** Throws unless what is missing may be downloaded. */
function requireDownload(model: HubModel, cached: CachedModel | undefined, choice: ModelChoice): void {
  const path = hubCacheDir();
  const problem = cached
    ? `is in the Hub cache (${path}) without ${lacking(cached, choice).join(' and ')}, which this use needs`
    : `is not in the Hub cache (${path})`;
  const missing = (remedy: string): KevError =>
    new KevError('model_not_found', `${model.name} ${problem}; ${remedy}`, { details: { model: model.name, path } });

  if (!cached && !model.files && existsSync(model.name)) {
    throw missing(`it is a folder here, so give it as --model-dir, or write ${model.repo}@main for the Hub's`);
  }
  const run = `run "${cached ? pullRest(model, cached) : `kev-serve pull ${model.name}`}"`;
  if (isSwitchedOn('HF_HUB_OFFLINE')) {
    throw missing(`unset HF_HUB_OFFLINE, which forbids downloading it${cached ? `, and ${run}` : ''}`);
  }
  if (!choice.download) throw missing(`${run}, or load it with download: true`);
}

/** By its commit, because pulling a branch may bring another model. */
function pullRest({ name, repo, files }: HubModel, { commit }: CachedModel): string {
  return `kev-serve pull ${files ? name : `${repo}@${commit}`}`;
}
