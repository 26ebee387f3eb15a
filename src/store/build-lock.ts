import { readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfAborted } from '../core/abort.js';
import { systemCodeOf } from '../core/errors.js';
import { hasExited, newProcessTag } from './process-tag.js';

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
