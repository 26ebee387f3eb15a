import { randomUUID } from 'node:crypto';
import { copyFile, link, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { rename } from '../../files/rename.js';
import type { PinnedFile } from '../catalogue.js';
import { fileSize } from '../disk-usage.js';
import { hashFile } from '../fingerprint.js';
import { ensureBlob } from './blob-download.js';
import type { WantedFile } from './cached-model.js';
import type { HubConnection } from './connection.js';
import { hasDigests } from './digests.js';
import { describeFile, type RemoteFile } from './hub-api.js';
import type { RepoCache } from './layout.js';
import { pinsJson } from './package-pins.js';
import { requireRoom } from './room.js';

const REPORT_EVERY_MS = 100;
/** The Hub states the SHA-256 of any file that is larger. */
const LARGEST_GIT_FILE_BYTES = 10 * 2 ** 20;

export interface SnapshotRequest {
  readonly hub: HubConnection;
  readonly cache: RepoCache;
  readonly commit: string;
  readonly files: readonly WantedFile[];
  /** Hears of the files to download before any is, and may throw. */
  readonly checkMissing?: ((files: readonly RemoteFile[]) => void) | undefined;
  readonly onDownload?: ((bytes: number, totalBytes: number) => void) | undefined;
}

/** Makes the commit's snapshot hold these files, in their order. Those already there are checked and kept. */
export async function fillSnapshot(request: SnapshotRequest): Promise<void> {
  const { hub, cache, commit, onDownload } = request;
  const missing = await findMissing(request);
  request.checkMissing?.(missing);
  await requireRoom(cache, missing);
  const totalBytes = missing.reduce((total, file) => total + file.size, 0);
  let [finished, reported, reportedAt] = [0, 0, -Infinity];
  for (const file of missing) {
    const onBytes = (bytes: number): void => {
      const isDue = performance.now() - reportedAt >= REPORT_EVERY_MS;
      // The total is reported once, when everything has been checked.
      if (!isDue || finished + bytes < reported || finished + bytes >= totalBytes) return;
      [reported, reportedAt] = [finished + bytes, performance.now()];
      onDownload?.(reported, totalBytes);
    };
    await ensureBlob({ hub, cache, file, onBytes });
    await linkBlob(cache, cache.blob(file.etag), join(cache.snapshot(commit), file.path));
    finished += file.size;
  }
  if (missing.length > 0) onDownload?.(totalBytes, totalBytes);
}

async function findMissing({ hub, cache, commit, files }: SnapshotRequest): Promise<RemoteFile[]> {
  const missing: RemoteFile[] = [];
  for (const wanted of files) {
    const { size, sha256 } = wanted;
    const path = join(cache.snapshot(commit), wanted.path);
    const describe = (): Promise<RemoteFile> => describeFile(hub, { ...wanted, repo: cache.repo, commit });
    // A pinned file can be checked without the Hub.
    const remote = sha256 && size !== undefined ? undefined : await describe();
    const digests = remote ?? { size: size as number, etag: sha256 as string };
    const wasThere = (await fileSize(path)) !== undefined;
    if (wasThere && (await hasDigests(path, digests, hub.signal))) continue;
    // A damaged file must not pass for a downloaded one, even if its repair fails.
    if (wasThere) await rm(path, { force: true });
    missing.push(remote ?? (await describe()));
  }
  return missing;
}

/**
 * Finds the SHA-256 of these files. A small one is fetched for that, but stays out of the snapshot.
 * Undefined if a mirror states none for a large one.
 */
export async function pinFiles({ hub, cache, commit, files }: SnapshotRequest): Promise<PinnedFile[] | undefined> {
  const pins: PinnedFile[] = [];
  for (const wanted of files) {
    const sha256 = wanted.sha256 ?? (await sha256Of(await describeFile(hub, { ...wanted, repo: cache.repo, commit })));
    if (!sha256) return undefined;
    pins.push({ ...wanted, sha256 });
  }
  return pins;

  async function sha256Of(file: RemoteFile): Promise<string | undefined> {
    if (file.etag.length === 64) return file.etag;
    if (file.size > LARGEST_GIT_FILE_BYTES) return undefined;
    await ensureBlob({ hub, cache, file, onBytes: () => undefined });
    return hashFile(cache.blob(file.etag), hub.signal);
  }
}

/** Windows allows symbolic links only in developer mode, and some disks have no links at all. */
function linkBlob(cache: RepoCache, blob: string, path: string): Promise<void> {
  return replace(cache, path, (draft) =>
    symlink(relative(dirname(path), blob), draft, 'file')
      .catch(() => link(blob, draft))
      .catch(() => copyFile(blob, draft)),
  );
}

export async function writeRef(cache: RepoCache, revision: string, commit: string): Promise<void> {
  if ((await cache.commitOf(revision)) === commit) return;
  await replace(cache, cache.ref(revision), (draft) => writeFile(draft, commit));
}

export async function writePins(cache: RepoCache, commit: string, pins: readonly PinnedFile[]): Promise<void> {
  const [path, json] = [cache.pins(commit), pinsJson(pins)];
  if ((await readFile(path, 'utf8').catch(() => '')) === json) return;
  await replace(cache, path, (draft) => writeFile(draft, json));
}

/** The draft lies outside the snapshot and the refs, where every name has a meaning to readers. */
async function replace(cache: RepoCache, path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = cache.partial(randomUUID());
  for (const each of [path, draft]) await mkdir(dirname(each), { recursive: true });
  try {
    await write(draft);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
