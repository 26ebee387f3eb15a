import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { throwIfAborted } from '../core/abort.js';
import { systemCodeOf } from '../core/errors.js';
import { hasExited, newProcessTag, withLock } from '../files/lock.js';
import { rename } from '../files/rename.js';
import { intactSealId, seal } from './entry-seal.js';
import { explainWriteError } from './store-errors.js';

const WORK_PREFIX = '.work-';
const LONGEST_BUILD_MS = 24 * 60 * 60 * 1000;

/** A folder in the cache that appears whole or not at all, and does not change afterwards. */
export interface CacheEntry {
  readonly path: string;
  /** Tells this build from an earlier or later one at the same path. */
  readonly id: string;
  /** Whether this call built it. */
  readonly fresh: boolean;
}

export interface EntryRequest {
  /** Where the entry lives. Name it after everything that its content depends on. */
  readonly path: string;
  /** Fills `folder`, which is renamed to `path` afterwards. `scratch` is on the same disk, and is thrown away. */
  readonly build: (folder: string, scratch: string) => Promise<void>;
  /** An entry that looked intact but did not work. It is rebuilt, unless someone has already done so. */
  readonly replace?: CacheEntry;
  readonly signal?: AbortSignal;
}

export async function findEntry(path: string): Promise<CacheEntry | undefined> {
  const id = await intactSealId(path);
  return id === undefined ? undefined : { path, id, fresh: false };
}

/** Returns the entry, building it first if it is missing or damaged. A warm call writes nothing. */
export async function ensureEntry(request: EntryRequest): Promise<CacheEntry> {
  const { path, replace, signal } = request;
  const findUsable = async () => {
    const entry = await findEntry(path);
    return entry?.id === replace?.id ? undefined : entry;
  };

  const existing = await findUsable();
  if (existing) return existing;
  try {
    await mkdir(dirname(path), { recursive: true });
    return await withLock(`${path}.lock`, signal, async () => (await findUsable()) ?? buildEntry(request));
  } catch (error) {
    throw explainWriteError(error, dirname(path));
  }
}

/** Moves the entry aside first, so that a kill cannot leave half of it in place. */
export async function removeEntry(path: string): Promise<void> {
  const doomed = newWorkPath(dirname(path));
  try {
    await rename(path, doomed);
  } catch (error) {
    if (systemCodeOf(error) !== 'ENOENT') throw error;
  }
  await discard(doomed);
}

async function buildEntry({ path, build, signal }: EntryRequest): Promise<CacheEntry> {
  throwIfAborted(signal);
  // Free the space first: it may be what this build needs.
  await sweepAbandonedWork(dirname(path));
  await removeEntry(path);

  const work = newWorkPath(dirname(path));
  const folder = join(work, 'entry');
  const scratch = join(work, 'scratch');
  try {
    await mkdir(folder, { recursive: true });
    await mkdir(scratch);
    await build(folder, scratch);
    return await publish(folder, path);
  } finally {
    await discard(work);
  }
}

async function publish(folder: string, path: string): Promise<CacheEntry> {
  const id = await seal(folder);
  try {
    await rename(folder, path);
    return { path, id, fresh: true };
  } catch (error) {
    // Renaming never replaces a folder that has content, so of two builders exactly one wins.
    const winner = await findEntry(path);
    if (!winner) throw error;
    return winner;
  }
}

function newWorkPath(parent: string): string {
  return join(parent, WORK_PREFIX + newProcessTag());
}

async function sweepAbandonedWork(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    if (!name.startsWith(WORK_PREFIX)) continue;
    const path = join(parent, name);
    const stats = await stat(path).catch(() => undefined);
    const isAncient = stats !== undefined && Date.now() - stats.mtimeMs > LONGEST_BUILD_MS;
    if (isAncient || hasExited(name.slice(WORK_PREFIX.length))) await discard(path);
  }
}

/** Never fails, so that it cannot hide the error that led here. A later sweep takes what is left. */
async function discard(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 2 }).catch(() => {});
}
