import { realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { KevError } from '../../core/errors.js';
import { fileSize } from '../../store/disk-usage.js';
import type { WantedFile } from '../../store/hub/cached-model.js';
import { HubConnection } from '../../store/hub/connection.js';
import { hasDigests } from '../../store/hub/digests.js';
import { explainCacheError } from '../../store/hub/failures.js';
import { listRevision } from '../../store/hub/hub-api.js';
import { RepoCache } from '../../store/hub/layout.js';
import type { HubModel } from '../../store/hub/model-name.js';
import type { ModelChoice } from '../../store/hub/named-model.js';
import { hubCacheDir, isSwitchedOn } from '../../store/hub/settings.js';
import { fillSnapshot, writeRef } from '../../store/hub/snapshot.js';
import { readPublication, SETTINGS_FILES, TOKENIZER, unsupported, WEIGHTS } from './publisher.js';

/** Without the Hub's list, a file that is absent may only be left undownloaded. These say how to pool, so they must be there. */
const NEEDED_OFFLINE = ['config.json', 'modules.json', '1_Pooling/config.json', 'sentence_bert_config.json'];

/** Makes the Hub cache hold a publisher's files, and checks them. Returns their commit. */
export async function obtainPublished(model: HubModel, choice: ModelChoice): Promise<string> {
  const cache = new RepoCache(model.repo);
  const isOffline = isSwitchedOn('HF_HUB_OFFLINE');
  let unreachable: KevError | undefined;
  if (choice.download && !isOffline) {
    try {
      return await download(model, cache, choice);
    } catch (error) {
      if (!(error instanceof KevError && error.details.unreachable)) throw error;
      unreachable = error;
    }
  }
  const pull = `run "kev-serve pull ${model.files ? model.name : `--embedder ${model.name}`}"`;
  const commit = await cachedCommit(model, cache, pull, choice.signal);
  if (commit && unreachable && choice.refresh) {
    choice.notify?.(`the cached ${model.name} was not updated, because ${unreachable.message}`);
  }
  if (commit) return commit;
  const path = hubCacheDir();
  const remedy = isOffline
    ? 'unset HF_HUB_OFFLINE, which forbids downloading it'
    : `${pull}, or load it with download: true`;
  const message = `${model.name} is not in the Hub cache (${path}); ${remedy}`;
  throw unreachable ?? new KevError('model_not_found', message, { details: { model: model.name, path } });
}

async function download(model: HubModel, cache: RepoCache, choice: ModelChoice): Promise<string> {
  const hub = new HubConnection(choice.signal, choice.notify);
  try {
    const revision = (!choice.refresh && (await cache.commitOf(model.revision))) || model.revision;
    const { commit, paths } = model.files ? { commit: revision } : await listRevision(hub, model.repo, revision);
    if (paths) {
      const files = SETTINGS_FILES.filter((path) => paths.includes(path)).map((path) => ({ path }));
      await fillSnapshot({ hub, cache, commit, files });
      // A model that cannot run is refused here, before its large files are fetched.
      await readPublication(model.repo, cache.snapshot(commit));
      const missing = [TOKENIZER, WEIGHTS].find((path) => !paths.includes(path));
      if (missing) throw unsupported(model.repo, `has no ${missing}`);
    }
    const files = model.files ?? [{ path: TOKENIZER }, { path: WEIGHTS }];
    await fillSnapshot({ hub, cache, commit, files, onDownload: choice.onDownload });
    await writeRef(cache, model.revision, commit);
    return commit;
  } catch (error) {
    throw explainCacheError(error, cache.root);
  } finally {
    await hub.close();
  }
}

async function cachedCommit(model: HubModel, cache: RepoCache, pull: string, signal: AbortSignal | undefined) {
  const commit = await cache.commitOf(model.revision);
  if (!commit) return undefined;
  const files: readonly WantedFile[] = model.files ?? [...NEEDED_OFFLINE, TOKENIZER, WEIGHTS].map((path) => ({ path }));
  for (const file of files) {
    const path = join(cache.snapshot(commit), file.path);
    const size = await fileSize(path);
    if (size === undefined) return undefined;
    // A snapshot's file is a link to a blob that is named by its digest, except on a disk that has no links.
    const etag = file.sha256 ?? /^[0-9a-f]{40}([0-9a-f]{24})?$/.exec(basename(await realpath(path)))?.[0];
    if (etag && !(await hasDigests(path, { size, etag }, signal))) {
      throw new KevError('checksum_mismatch', `${path} is damaged; to repair it, ${pull}`, { details: { path } });
    }
  }
  return commit;
}
