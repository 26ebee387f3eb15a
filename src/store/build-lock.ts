import { createHash, randomBytes } from 'node:crypto';
import { readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfAborted } from '../core/abort.js';
import { systemCodeOf } from '../core/errors.js';

const POLL_MS = 50;
const HEARTBEAT_MS = 2_000;
const SILENT_FOR_TOO_LONG_MS = 20_000;

/**
 * Runs `work` while other callers for the same `path`, in any process, wait.
 * The lock only saves repeated work. Two waiters can both take over an abandoned one, so `work` must survive that.
 */
export async function withBuildLock<T>(
  path: string,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const tag = newProcessTag();
  while (!(await tryLock(path, tag))) {
    throwIfAborted(signal);
    if (await isAbandoned(path)) await rm(path, { force: true });
    else await sleep(POLL_MS);
  }
  const heartbeat = setInterval(() => utimes(path, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    if ((await readFile(path, 'utf8').catch(() => undefined)) === tag) await rm(path, { force: true });
  }
}

async function tryLock(path: string, tag: string): Promise<boolean> {
  try {
    await writeFile(path, tag, { flag: 'wx' });
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'EEXIST') return false;
    // A full disk can create the file and then refuse its content.
    await rm(path, { force: true }).catch(() => {});
    throw error;
  }
}

/** The heartbeat covers what a process id cannot show: a terminated worker thread, a reused id, another host. */
async function isAbandoned(path: string): Promise<boolean> {
  try {
    const { mtimeMs } = await stat(path);
    return Math.abs(Date.now() - mtimeMs) > SILENT_FOR_TOO_LONG_MS || hasExited(await readFile(path, 'utf8'));
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return false;
    throw error;
  }
}

function hostTag(): string {
  return createHash('sha256').update(hostname()).digest('hex').slice(0, 8);
}

/** A unique name that tells other processes who made a lock or a work folder. */
export function newProcessTag(): string {
  return `${hostTag()}-${process.pid}-${randomBytes(4).toString('hex')}`;
}

/** True only when that is certain. A process on another host, sharing the folder, cannot be seen from here. */
export function hasExited(tag: string): boolean {
  const [host, pid] = tag.split('-');
  if (host !== hostTag()) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'ESRCH';
  }
}
