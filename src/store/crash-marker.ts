// A crash in native code leaves no chance to record it. So a marker is written before risky work, and removed after it.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasExited, newProcessTag } from '../files/lock.js';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** A kill or a power cut looks like a crash. So the first is soon forgotten, and only repeated ones count for long. */
const REMEMBERED_MS = [10 * MINUTE_MS, DAY_MS, 7 * DAY_MS];
/** Electron's main process has native handlers for these, which a listener would replace for good. */
const STOP_SIGNALS = process.type === 'browser' ? [] : (['SIGINT', 'SIGTERM', 'SIGHUP'] as const);

/** The markers of the work that is under way here. */
const ownMarkers = new Set<string>();

/** For one kind of work, which `facts` name. */
export class CrashMarker {
  private readonly folder: string;
  private readonly prefix: string;

  constructor(cacheRoot: string, facts: readonly unknown[]) {
    this.folder = join(cacheRoot, 'verdicts', 'v1');
    this.prefix = `${createHash('sha256').update(JSON.stringify(facts)).digest('hex')}.`;
  }

  /** Whether a process lately died during this work, and none has got through it since. */
  get hasCrashed(): boolean {
    const times = this.leftBehind().map((path) => ifPossible(() => statSync(path).mtimeMs) ?? 0);
    const rememberedMs = REMEMBERED_MS[Math.min(times.length, REMEMBERED_MS.length) - 1] ?? 0;
    return times.some((time) => Math.abs(Date.now() - time) < rememberedMs);
  }

  /** It starts `work` before it returns. */
  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    const own = join(this.folder, this.prefix + newProcessTag());
    ifPossible(() => mkdirSync(this.folder, { recursive: true }));
    mark(own);
    try {
      return await work();
    } finally {
      unmark([own, ...this.leftBehind()]);
    }
  }

  private leftBehind(): string[] {
    return (ifPossible(() => readdirSync(this.folder)) ?? [])
      .filter((name) => name.startsWith(this.prefix) && hasExited(name.slice(this.prefix.length)))
      .map((name) => join(this.folder, name));
  }
}

function mark(path: string): void {
  if (ownMarkers.size === 0) {
    process.on('exit', onExit);
    for (const signal of STOP_SIGNALS) process.prependListener(signal, onStopSignal);
  }
  ownMarkers.add(path);
  ifPossible(() => writeFileSync(path, ''));
}

function unmark(paths: readonly string[]): void {
  for (const path of paths) {
    ifPossible(() => rmSync(path));
    ownMarkers.delete(path);
  }
  if (ownMarkers.size > 0) return;
  process.off('exit', onExit);
  for (const signal of STOP_SIGNALS) process.off(signal, onStopSignal);
}

function onExit(): void {
  unmark([...ownMarkers]);
}

/** Any listener keeps a signal from ending the process. So unless the program has its own, the signal is sent again. */
function onStopSignal(signal: NodeJS.Signals): void {
  onExit();
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}

/** A cache that cannot be used only means that no crash is remembered. */
function ifPossible<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
