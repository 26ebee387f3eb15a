import { constants, type FileHandle, mkdir, open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { KevError, systemCodeOf } from '../../core/errors.js';
import { withLock } from '../../files/lock.js';
import { rename } from '../../files/rename.js';
import { fileSize } from '../disk-usage.js';
import type { HubConnection } from './connection.js';
import { hasDigests } from './digests.js';
import { connectionFailed, withRetries } from './failures.js';
import { type RemoteFile, requestFile } from './hub-api.js';
import type { RepoCache } from './layout.js';

const WATCH_MS = 250;

export interface BlobDownload {
  readonly hub: HubConnection;
  readonly cache: RepoCache;
  readonly file: RemoteFile;
  /** Hears how much of the file is on the disk. */
  readonly onBytes: (bytes: number) => void;
}

/** Puts the file among the cache's blobs. It appears there only when it is whole and has its digests. */
export async function ensureBlob(download: BlobDownload): Promise<void> {
  const { hub, cache, file, onBytes } = download;
  const [blob, lock] = [cache.blob(file.etag), cache.lock(file.etag)];
  for (const path of [blob, lock]) await mkdir(dirname(path), { recursive: true });
  // While another process has the lock, its progress is ours.
  const watch = async (): Promise<void> => onBytes((await fileSize(cache.partial(file.etag))) ?? 0);
  const watching = setInterval(() => watch().catch(() => undefined), WATCH_MS);
  try {
    await withLock(lock, hub.signal, async () => {
      clearInterval(watching);
      if (!(await hasDigests(blob, file, hub.signal))) await downloadAndCheck(download);
    });
  } finally {
    clearInterval(watching);
  }
}

async function downloadAndCheck(download: BlobDownload): Promise<void> {
  const { hub, cache, file } = download;
  const [blob, partial] = [cache.blob(file.etag), cache.partial(file.etag)];
  const kept = (await fileSize(partial)) ?? 0;
  await fill(partial, kept, download);
  if (await hasDigests(partial, file, hub.signal)) {
    await rename(partial, blob).catch((error) => {
      if (systemCodeOf(error) !== 'ENOENT') throw error;
    });
    if ((await fileSize(blob)) === file.size) return;
  }
  // Two processes can both take over an abandoned lock, and the other may have finished first.
  if (await hasDigests(blob, file, hub.signal)) return;
  await rm(partial, { force: true });
  // The fault may lie in what an earlier run left.
  if (kept > 0) return downloadAndCheck(download);
  throw new KevError(
    'checksum_mismatch',
    `${file.path} of ${file.repo} arrived with the wrong checksum, and was discarded; try again, and check any proxy or mirror`,
    { details: { path: file.path, expected: file.sha256 ?? file.etag } },
  );
}

/** Writes at explicit positions and never truncates, so that a second writer of the same bytes does no harm. */
async function fill(partial: string, kept: number, { hub, file, onBytes }: BlobDownload): Promise<void> {
  const handle = await open(partial, constants.O_WRONLY | constants.O_CREAT);
  let reached = kept;
  async function transfer(): Promise<void> {
    if (reached >= file.size) return;
    const { body, host, start } = await requestFile(hub, file, reached);
    let position = start;
    for await (const chunk of body) {
      await writeWhole(handle, chunk, position);
      position += chunk.length;
      reached = Math.max(reached, position);
      // Too long already: the check will refuse it.
      if (position > file.size) return;
      onBytes(reached);
    }
    if (reached < file.size) throw connectionFailed(`${file.path} ended early`, host, undefined);
  }
  try {
    onBytes(kept);
    await withRetries(transfer, hub.signal, () => reached);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

async function writeWhole(handle: FileHandle, chunk: Buffer, position: number): Promise<void> {
  for (let done = 0; done < chunk.length; ) {
    done += (await handle.write(chunk, done, chunk.length - done, position + done)).bytesWritten;
  }
}
