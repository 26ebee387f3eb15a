import type { ModelChoice } from '../model-folder.js';
import type { CachedModel } from './cached-model.js';
import { HubConnection } from './connection.js';
import { explainCacheError } from './failures.js';
import { listRevision } from './hub-api.js';
import { RepoCache } from './layout.js';
import type { HubModel } from './model-name.js';
import { chooseFiles, type WantedFile } from './needed-files.js';
import { fillSnapshot, writeRef } from './snapshot.js';

interface Selection {
  readonly commit: string;
  readonly package: string;
  readonly files: readonly WantedFile[];
}

/** Downloads what the Hub cache lacks of a model, and checks the rest. */
export async function pull(
  model: HubModel,
  { signal, onDownload }: Pick<ModelChoice, 'signal' | 'onDownload'>,
): Promise<CachedModel> {
  const hub = new HubConnection(signal);
  const cache = new RepoCache(model.repo);
  try {
    const { commit, files, package: chosen } = await select(hub, model);
    await fillSnapshot({ hub, cache, commit, files, onDownload });
    // Last, so that a branch keeps its older, complete snapshot until the newer one is complete.
    await writeRef(cache, model.revision, commit);
    return { modelDir: cache.snapshot(commit), package: chosen };
  } catch (error) {
    throw explainCacheError(error, cache.root);
  } finally {
    await hub.close();
  }
}

async function select(hub: HubConnection, model: HubModel): Promise<Selection> {
  if (model.files && model.package) return { commit: model.revision, package: model.package, files: model.files };
  const { commit, paths } = await listRevision(hub, model.repo, model.revision);
  return { commit, ...chooseFiles(model, commit, paths) };
}
