import { rm } from 'node:fs/promises';
import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { CATALOGUE } from '../catalogue.js';
import { requirePortableMemory } from '../memory.js';
import {
  chooseModel,
  isWithin,
  type ModelFiles,
  type ModelsIn,
  type ModelUse,
  neededPackages,
} from '../model-layout.js';
import { absentPackages, type CachedModel, outside, type WantedFile } from './cached-model.js';
import { HubConnection } from './connection.js';
import { explainCacheError } from './failures.js';
import { listRevision, type RemoteFile } from './hub-api.js';
import { RepoCache } from './layout.js';
import { type HubModel, isPlainPath } from './model-name.js';
import { portableMemoryFor } from './room.js';
import { fillSnapshot, pinFiles, type SnapshotRequest, writePins, writeRef } from './snapshot.js';

interface PullOptions extends ModelUse, Pick<SnapshotRequest, 'onDownload'> {
  readonly signal?: AbortSignal | undefined;
  readonly notify?: ((message: string) => void) | undefined;
}

interface Selection {
  readonly commit: string;
  readonly chosen: ModelFiles;
  readonly files: readonly WantedFile[];
}

/** Downloads what the Hub cache lacks of a model for this use, and checks the rest. */
export async function pull(model: HubModel, modelsIn: ModelsIn, options: PullOptions): Promise<CachedModel> {
  const { signal, onDownload, notify } = options;
  const requireMemory = (bytes = 0): void => {
    if (options.isForPortable) requirePortableMemory(model.name, bytes);
  };
  requireMemory(model.approximatePortableMemory);
  const hub = new HubConnection(signal, notify);
  const cache = new RepoCache(model.repo);
  try {
    const { commit, files, chosen } = await select(hub, model, modelsIn);
    const absent = await leaveOut({ hub, cache, commit, files }, chosen, options);
    const checkMissing = (missing: readonly RemoteFile[]): void => requireMemory(portableMemoryFor(chosen, missing));
    await fillSnapshot({ hub, cache, commit, files: outside(absent, files), checkMissing, onDownload });
    // A whole snapshot speaks for itself.
    if (absent.size === 0) await rm(cache.pins(commit), { force: true }).catch(() => undefined);
    // Last, so that a branch keeps its older, complete snapshot until the newer one is complete.
    await writeRef(cache, model.revision, commit);
    return { modelDir: cache.snapshot(commit), commit, packages: chosen.packages, absent };
  } catch (error) {
    throw explainCacheError(error, cache.root);
  } finally {
    await hub.close();
  }
}

/** The packages that are neither needed nor there. Those that are there get loaded, so they are checked with the rest. */
async function leaveOut(request: SnapshotRequest, model: ModelFiles, use: ModelUse): Promise<CachedModel['absent']> {
  const { packages, isEachPackageEnough } = model;
  const spare = isEachPackageEnough ? packages.filter((name) => !neededPackages(packages, use).includes(name)) : [];
  if (spare.length === 0) return new Map();
  // Every package is pinned, so that two downloads for different uses write the same record.
  const files = request.files.filter(({ path }) => packages.some((name) => isWithin(name, path)));
  const pins = (await pinFiles({ ...request, files })) ?? [];
  const absent = await absentPackages(request.cache.snapshot(request.commit), spare, pins);
  // Before any file, so that the snapshot never passes for a model with fewer packages.
  if (absent.size > 0) await writePins(request.cache, request.commit, pins);
  return absent;
}

async function select(hub: HubConnection, model: HubModel, modelsIn: ModelsIn): Promise<Selection> {
  if (model.files) {
    const [chosen] = modelsIn(model.files.map(({ path }) => path)) as [ModelFiles];
    return { commit: model.revision, chosen, files: model.files };
  }
  const { commit, paths } = await listRevision(hub, model.repo, model.revision);
  const chosen = modelAmong(paths, model, modelsIn);
  const wanted = chosen.wanted.flatMap((each) =>
    paths.filter((path) => isWithin(each, path) && !path.endsWith('/.DS_Store')),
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
  return { commit, chosen, files };
}

function modelAmong(paths: readonly string[], { name, package: given }: HubModel, modelsIn: ModelsIn): ModelFiles {
  const models = modelsIn(paths);
  const last = models[0]?.required.at(-1);
  if (last === undefined || !paths.includes(last)) {
    const missing = last ?? '.mlpackage at its top level';
    const message = `${name} has no ${missing}, so it is not a Core ML Kev model; see "kev-serve models" for some`;
    throw new KevError('model_unsupported', message, { details: { model: name } });
  }
  const chosen = chooseModel(name, models, given);
  if (chosen) return chosen;
  const packages = models.map((model) => model.packages[0]);
  const message = `${name} has no package ${quote(given as string)}; choose one of ${packages.join(', ')}`;
  throw new KevError('model_not_found', message, { details: { model: name, packages } });
}
