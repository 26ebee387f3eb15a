import { abortable } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { LoadOptions } from '../core/options.js';
import { quote } from '../core/wording.js';
import { cacheDir } from '../store/cache-dir.js';
import { ensureEntry, findEntry } from '../store/cache-entry.js';
import { bundledDir, EMBEDDERS, embedderNamed } from '../store/catalogue.js';
import { builtEncoderDir } from '../store/derived-files.js';
import { RepoCache } from '../store/hub/layout.js';
import { type HubModel, parseHubId } from '../store/hub/model-name.js';
import type { ModelChoice } from '../store/hub/named-model.js';
import { WorkerClient } from '../threads/client.js';
import { startPassingWorker } from '../threads/transport.js';
import type { BuildWorker } from './bert/build-worker.js';

export type EncoderChoice = ModelChoice & Pick<LoadOptions, 'cacheDir' | 'onProgress'>;

/** The folder of a BERT encoder, by its name in the catalogue or its Hub id. One that is not bundled is built once. */
export async function locateEncoder(name: string, choice: EncoderChoice): Promise<string> {
  const entry = embedderNamed(name);
  if (entry && !entry.files) return bundledDir(entry.name);
  const model = entry ?? hubModel(name);
  const cache = new RepoCache(model.repo);
  const pathOf = (commit: string): string => builtEncoderDir(cacheDir(choice.cacheDir), model.repo, commit);
  const known = choice.refresh ? undefined : await cache.commitOf(model.revision);
  if (known && (await findEntry(pathOf(known)))) return pathOf(known);

  const commit = await (await import('./bert/download.js')).obtainPublished(model, choice);
  async function build(folder: string): Promise<void> {
    choice.onProgress?.({ phase: 'converting' });
    const script = new URL('./bert/build-worker.js', import.meta.url);
    const worker = new WorkerClient<BuildWorker>(script, 'building', 'load_failed', startPassingWorker);
    const building = worker.call('build', { repo: model.repo, commit, snapshot: cache.snapshot(commit), folder });
    await abortable(building, choice.signal).finally(() => worker.terminate());
  }
  return (await ensureEntry({ path: pathOf(commit), build, signal: choice.signal })).path;
}

function hubModel(name: string): HubModel {
  const model = parseHubId(name);
  if (model) return model;
  const names = EMBEDDERS.map((entry) => entry.name).join(', ');
  const message = `there is no embedder ${quote(name)}; use ${names} or a Hub id (owner/name[@revision])`;
  throw new KevError('model_not_found', message, { details: { model: name } });
}
