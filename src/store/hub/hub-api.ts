import { KevError } from '../../core/errors.js';
import { byteSize } from '../../core/wording.js';
import { readAtMost } from '../../files/user-files.js';
import type { WantedFile } from './cached-model.js';
import type { HubConnection, HubResponse } from './connection.js';
import { notAHub, withRetries } from './failures.js';
import { isCommit } from './model-name.js';
import { timeoutMs } from './settings.js';

// The three requests that Python's snapshot_download makes, and so the ones that every mirror serves.

const LARGEST_LISTING_BYTES = 32e6;

export interface FileAddress {
  readonly repo: string;
  readonly commit: string;
  readonly path: string;
}

export interface RemoteFile extends FileAddress {
  readonly size: number;
  /** The Hub's digest, which names the blob: SHA-256 for a large file, Git's SHA-1 for a small one. */
  readonly etag: string;
  /** The catalogue's digest. */
  readonly sha256?: string | undefined;
}

export function listRevision(
  hub: HubConnection,
  repo: string,
  revision: string,
): Promise<{ commit: string; paths: string[] }> {
  return withRetries(async () => {
    const response = await hub.send({
      method: 'GET',
      path: `/api/models/${repo}/revision/${encodeURIComponent(revision)}`,
      subject: `${repo}@${revision}`,
      timeoutMs: timeoutMs('HF_HUB_ETAG_TIMEOUT'),
    });
    const { sha, siblings } = await readListing(response);
    const paths = Array.isArray(siblings) ? siblings.map((sibling) => sibling?.rfilename) : undefined;
    const isAskedCommit = isCommit(sha) && (!isCommit(revision) || sha === revision);
    if (isAskedCommit && paths?.every((path) => typeof path === 'string')) return { commit: sha, paths };
    throw notAHub(response.host, `gave no list of the files of ${repo}@${revision}`);
  }, hub.signal);
}

async function readListing({ body, host }: HubResponse): Promise<{ sha?: unknown; siblings?: unknown }> {
  const bytes = await readAtMost(body, LARGEST_LISTING_BYTES);
  if (!bytes) throw notAHub(host, `sent a file list of over ${byteSize(LARGEST_LISTING_BYTES)}`);
  try {
    return JSON.parse(bytes.toString()) ?? {};
  } catch {
    return {};
  }
}

export async function describeFile(hub: HubConnection, file: FileAddress & WantedFile): Promise<RemoteFile> {
  const { headers, host, discard } = await withRetries(
    () =>
      hub.send({
        method: 'HEAD',
        ...addressOf(file),
        timeoutMs: timeoutMs('HF_HUB_ETAG_TIMEOUT'),
        // The storage that a large file redirects to has ETags of its own, which are not the file's digest.
        stopsAt: (redirect) => Boolean(redirect['x-linked-etag'] && redirect['x-linked-size']),
      }),
    hub.signal,
  );
  discard();
  const stated = /^(?:W\/)?"?([0-9a-f]{40}|[0-9a-f]{64})"?$/.exec(headers['x-linked-etag'] ?? headers.etag ?? '')?.[1];
  const etag = stated ?? file.sha256;
  const size = Number(headers['x-linked-size'] ?? headers['content-length'] ?? file.size);
  if (!etag || !Number.isSafeInteger(size) || size < 0) throw notAHub(host, `gave no digest and size for ${file.path}`);
  if (size !== (file.size ?? size) || (etag.length === 64 && etag !== (file.sha256 ?? etag))) {
    const message = `${host} offers another ${file.path} than the catalogue pins; check HF_ENDPOINT and any proxy`;
    throw new KevError('checksum_mismatch', message, { details: { path: file.path } });
  }
  return { ...file, etag, size };
}

/** The file from byte `from` on. A server that does not do ranges starts at 0, which `start` tells. */
export async function requestFile(
  hub: HubConnection,
  file: RemoteFile,
  from: number,
): Promise<HubResponse & { start: number }> {
  const response = await hub.send({
    method: 'GET',
    ...addressOf(file),
    timeoutMs: timeoutMs('HF_HUB_DOWNLOAD_TIMEOUT'),
    headers: from > 0 ? { range: `bytes=${from}-` } : {},
  });
  const start =
    response.status === 206 ? Number(/^bytes (\d+)-/.exec(response.headers['content-range'] ?? '')?.[1]) : 0;
  if (start <= from) return { ...response, start };
  throw notAHub(response.host, `sent another part of ${file.path} than was asked for`);
}

function addressOf({ repo, commit, path }: FileAddress): { path: string; subject: string } {
  const escaped = path.split('/').map(encodeURIComponent).join('/');
  return { path: `/${repo}/resolve/${commit}/${escaped}`, subject: `${path} of ${repo}` };
}
