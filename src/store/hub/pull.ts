import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { CATALOGUE } from '../catalogue.js';
import { chooseModel, type ModelFiles, type ModelsIn } from '../model-layout.js';
import type { CachedModel, WantedFile } from './cached-model.js';
import { HubConnection } from './connection.js';
import { explainCacheError } from './failures.js';
import { listRevision } from './hub-api.js';
import { RepoCache } from './layout.js';
import { type HubModel, isPlainPath } from './model-name.js';
import { fillSnapshot, type SnapshotRequest, writeRef } from './snapshot.js';

interface PullOptions extends Pick<SnapshotRequest, 'onDownload'> {
  readonly signal?: AbortSignal | undefined;
  readonly notify?: ((message: string) => void) | undefined;
}

interface Selection {
  readonly commit: string;
  readonly package: string;
  readonly files: readonly WantedFile[];
}

/** Downloads what the Hub cache lacks of a model, and checks the rest. */
export async function pull(
  model: HubModel,
  modelsIn: ModelsIn,
  { signal, onDownload, notify }: PullOptions,
): Promise<CachedModel> {
  const hub = new HubConnection(signal, notify);
  const cache = new RepoCache(model.repo);
  try {
    const { commit, files, package: chosen } = await select(hub, model, modelsIn);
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

async function select(hub: HubConnection, model: HubModel, modelsIn: ModelsIn): Promise<Selection> {
  if (model.files && model.package) return { commit: model.revision, package: model.package, files: model.files };
  const { commit, paths } = await listRevision(hub, model.repo, model.revision);
  const chosen = modelAmong(paths, model, modelsIn);
  const wanted = chosen.wanted.flatMap((each) =>
    paths.filter((path) => (path === each || path.startsWith(`${each}/`)) && !path.endsWith('/.DS_Store')),
  );
  const escaping = wanted.find((path) => !isPlainPath(path));
  if (escaping) {
    const message = `${model.name} lists ${quote(escaping)}, which could lead out of the cache; use another model`;
    throw new KevError('package_path_escape', message);
  }
  const pins = CATALOGUE.filter(({ repo, revision }) => repo === model.repo && revision === commit).flatMap(
    (entry) => entry.files,
  );
  const files = [...new Set(wanted)].map((path) => pins.find((pin) => pin.path === path) ?? { path });
  return { commit, package: chosen.packages[0], files };
}

function modelAmong(paths: readonly string[], { name, package: given }: HubModel, modelsIn: ModelsIn): ModelFiles {
  const models = modelsIn(paths);
  const last = models[0]?.required.at(-1);
  if (last === undefined || !paths.includes(last)) {
    const missing = last ?? '.mlpackage at its top level';
    const message = `${name} has no ${missing}, so it is no Core ML Kev model; see "kev-serve models" for some`;
    throw new KevError('model_unsupported', message, { details: { model: name } });
  }
  const chosen = chooseModel(name, models, given);
  if (chosen) return chosen;
  const packages = models.map((model) => model.packages[0]);
  const message = `${name} has no package ${quote(given as string)}; choose one of ${packages.join(', ')}`;
  throw new KevError('model_not_found', message, { details: { model: name, packages } });
}
