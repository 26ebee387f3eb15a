import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfAborted } from '../core/abort.js';
import { systemCodeOf } from '../core/errors.js';

// A lock is a file that names its holder, who touches it every second. One that a killed run left is taken over.

const POLL_MS = 50;
const HEARTBEAT_MS = 1_000;
const SILENT_FOR_TOO_LONG_MS = 20_000;

export interface Lock {
  /** False once another process has taken it over, as happens when this one is suspended for long. */
  isHeld(): boolean;
  release(): Promise<void>;
}

/** Runs `work` while other callers for the same `path`, in any process, wait. */
export async function withLock<T>(path: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  const lock = await acquire(path, () => throwIfAborted(signal));
  return work().finally(lock.release);
}

/** Waits only until the holder's next heartbeat proves it alive, and then throws `refusal`. */
export function lockOrRefuse(path: string, refusal: Error): Promise<Lock> {
  let firstBeat: number | undefined;
  return acquire(path, async () => {
    const beat = (await stat(path).catch(() => undefined))?.mtimeMs;
    firstBeat ??= beat;
    if (beat !== undefined && beat !== firstBeat) throw refusal;
  });
}

/** `onWait` throws to give up. */
async function acquire(path: string, onWait: () => void | Promise<void>): Promise<Lock> {
  const tag = newProcessTag();
  while (!(await tryLock(path, tag))) {
    if (await clearIfAbandoned(path, tag)) continue;
    await onWait();
    await sleep(POLL_MS);
  }
  const isHeld = (): boolean => existsSync(path) && readFileSync(path, 'utf8') === tag;
  const heartbeat = setInterval(() => utimes(path, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
  async function release(): Promise<void> {
    clearInterval(heartbeat);
    if (isHeld()) await rm(path, { force: true });
  }
  return { isHeld, release };
}

/** Waiters take turns at this, or a slow one could remove the lock that a quick one has just made. */
async function clearIfAbandoned(path: string, tag: string): Promise<boolean> {
  if (!(await isAbandoned(path))) return false;
  const turn = `${path}.lock`;
  if (!(await tryLock(turn, tag))) return clearIfAbandoned(turn, tag);
  try {
    if (await isAbandoned(path)) await rm(path, { force: true });
    return true;
  } finally {
    await rm(turn, { force: true });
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
