import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { throwIfAborted } from '../core/abort.js';
import type { PinnedFile } from './catalogue.js';
import { LARGE_FILE_BYTES, listPackage, type PackageFile, type PackageSource } from './package-tree.js';
import { explainReadError } from './store-errors.js';

const MEMO_FOLDER = 'fingerprints/v1';

interface FileDigest {
  readonly sha256: string;
  /** Size, modification time and inode. */
  readonly identity: string;
  /** Apart from the rest, because a new hard link moves it without any change to the content. */
  readonly ctime: string;
}

export interface Fingerprint {
  /** SHA-256, in hex, over the names and contents of the package's files. */
  readonly digest: string;
  /**
   * Whether the package is still the one that was hashed. Call it after hard-linking the files or removing such links:
   * it accepts the new change times, so that the next start does not hash them again.
   */
  stillHolds(): Promise<boolean>;
}

/** A hash of the package's content, the same wherever it lies and whether its files are links or not. */
export async function packageFingerprint(
  source: PackageSource,
  cacheRoot: string,
  signal?: AbortSignal,
): Promise<string> {
  return (await takeFingerprint(source, cacheRoot, signal)).digest;
}

/** What `packageFingerprint` will give for the package `name`, once these files of it are downloaded. */
export function pinnedFingerprint(name: string, files: readonly PinnedFile[]): string {
  // `listPackage` sorts each folder's names, which is the order of whole paths if a slash comes before all else.
  const rank = ({ path }: PinnedFile): string => path.replaceAll('/', '\0');
  const sorted = files.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  return sha256Of(JSON.stringify(sorted.map(({ path, sha256 }) => [path.slice(name.length + 1), sha256])));
}

export async function takeFingerprint(
  source: PackageSource,
  cacheRoot: string,
  signal?: AbortSignal,
): Promise<Fingerprint> {
  const seen = new Map<string, FileDigest>();

  async function digestFile(file: PackageFile, signal?: AbortSignal): Promise<string> {
    // Small files are always read: that is cheap, and they can change twice within one tick of the file clock.
    if (file.size < LARGE_FILE_BYTES) return hashFile(file.realPath, signal);

    const memoPath = join(cacheRoot, MEMO_FOLDER, `${sha256Of(file.realPath)}.json`);
    const now = await identify(file.realPath);
    const memo = await readMemo(memoPath);
    if (memo?.identity === now.identity && memo.ctime === now.ctime) {
      seen.set(file.realPath, memo);
      return memo.sha256;
    }
    const earlier = seen.get(file.realPath);
    const sha256 = earlier?.identity === now.identity ? earlier.sha256 : await hashFile(file.realPath, signal);
    seen.set(file.realPath, { sha256, ...now });
    await writeMemo(memoPath, { sha256, ...now });
    return sha256;
  }

  async function digestPackage(signal?: AbortSignal): Promise<string> {
    const parts: string[][] = [];
    for (const file of (await listPackage(source)).files) {
      const sha256 = await digestFile(file, signal).catch((error) => {
        throw explainReadError(error, file.realPath);
      });
      parts.push([file.name, sha256]);
    }
    return sha256Of(JSON.stringify(parts));
  }

  const digest = await digestPackage(signal);
  // The second look takes no signal: an abort should not throw away work that is already finished.
  return { digest, stillHolds: async () => (await digestPackage()) === digest };
}

function sha256Of(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

export async function hashFile(path: string, signal: AbortSignal | undefined): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) {
    throwIfAborted(signal);
    hash.update(chunk);
  }
  return hash.digest('hex');
}

export async function identify(path: string): Promise<Omit<FileDigest, 'sha256'>> {
  const { size, mtimeNs, ctimeNs, ino } = await stat(path, { bigint: true });
  return { identity: `${size}:${mtimeNs}:${ino}`, ctime: String(ctimeNs) };
}

async function readMemo(path: string): Promise<FileDigest | undefined> {
  try {
    const memo: FileDigest = JSON.parse(await readFile(path, 'utf8'));
    return /^[0-9a-f]{64}$/.test(memo.sha256) ? memo : undefined;
  } catch {
    return undefined;
  }
}

/** Never fails: a memo only saves time, so a full or read-only cache is no reason to stop. */
async function writeMemo(path: string, memo: FileDigest): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, JSON.stringify(memo));
    await rename(draft, path);
  } catch {
    await rm(draft, { force: true }).catch(() => {});
  }
}
