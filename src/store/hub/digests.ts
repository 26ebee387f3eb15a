import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { throwIfAborted } from '../../core/abort.js';
import { systemCodeOf } from '../../core/errors.js';
import { fileSize } from '../disk-usage.js';

export interface Digests {
  readonly size: number;
  readonly etag: string;
  readonly sha256?: string | undefined;
}

/** Whether the file at `path` is there, and has the size and every digest given. */
export async function hasDigests(path: string, wanted: Digests, signal: AbortSignal | undefined): Promise<boolean> {
  const { size, etag, sha256 } = wanted;
  if ((await fileSize(path)) !== size) return false;
  const checks = [...new Set([etag, sha256 ?? etag])].map((digest) => ({
    digest,
    hash: digest.length === 64 ? createHash('sha256') : createHash('sha1').update(`blob ${size}\0`),
  }));
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) {
      throwIfAborted(signal);
      for (const { hash } of checks) hash.update(chunk);
    }
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return false;
    throw error;
  }
  return checks.every(({ digest, hash }) => hash.digest('hex') === digest);
}
