// A crash in native code leaves no chance to record it. So a marker is written before risky work, and removed after it.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasExited, newProcessTag } from '../files/lock.js';

/** For one kind of work, which `facts` name. */
export class CrashMarker {
  private readonly folder: string;
  private readonly prefix: string;

  constructor(cacheRoot: string, facts: readonly unknown[]) {
    this.folder = join(cacheRoot, 'verdicts', 'v1');
    this.prefix = `${createHash('sha256').update(JSON.stringify(facts)).digest('hex')}.`;
  }

  /** Whether a process died during this work, and none has got through it since. */
  get hasCrashed(): boolean {
    return this.leftBehind().length > 0;
  }

  /** It starts `work` before it returns. */
  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    const own = this.prefix + newProcessTag();
    const remove = (name = own): void => ifPossible(() => rmSync(join(this.folder, name)));
    const onExit = (): void => remove();
    ifPossible(() => mkdirSync(this.folder, { recursive: true }));
    ifPossible(() => writeFileSync(join(this.folder, own), ''));
    process.on('exit', onExit);
    try {
      return await work();
    } finally {
      process.off('exit', onExit);
      for (const name of [own, ...this.leftBehind()]) remove(name);
    }
  }

  private leftBehind(): string[] {
    const names = ifPossible(() => readdirSync(this.folder)) ?? [];
    return names.filter((name) => name.startsWith(this.prefix) && hasExited(name.slice(this.prefix.length)));
  }
}

/** A cache that cannot be used only means that no crash is remembered. */
function ifPossible<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
