import { type BigIntStats, closeSync, existsSync, fstatSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { outsideAsar } from '../core/asar.js';
import { KevError, orUndefined } from '../core/errors.js';
import { listPackage } from '../store/package-tree.js';

/** These are read whole during a load. Weights are read in place for as long as the model runs. */
const READ_ONCE = /\.(json|mlmodel|safetensors)$/;

/**
 * A model's files as they were when it was loaded. What is loaded holds them open, so it outlives their replacement.
 * But it must never be mixed with a part that is loaded from their successors.
 */
export class FileWatch {
  private readonly stamps = new Map<string, string | undefined>();
  private readonly held = new Map<string, number>();
  private failedCheck: (() => KevError | undefined) | undefined;

  /** Each path is a file or a folder, and need not exist. */
  static async of(paths: readonly string[]): Promise<FileWatch> {
    const filesIn = (path: string): Promise<string[]> =>
      listPackage({ packagePath: path }).then(
        ({ files }) => files.map(({ name }) => join(path, name)),
        () => [path],
      );
    const files = await Promise.all(paths.map((path) => filesIn(outsideAsar(path, existsSync))));
    // Electron makes up new facts for a file in an app's archive each time that it is asked.
    return new FileWatch(new Set(files.flat().filter((path) => !/\.asar[\\/]/.test(path))));
  }

  private constructor(paths: Iterable<string>) {
    for (const path of paths) {
      const stats = orUndefined(() => statSync(path, { bigint: true }));
      this.stamps.set(path, stampOf(stats));
      const file = stats?.isFile() && !READ_ONCE.test(path) ? orUndefined(() => openSync(path, 'r')) : undefined;
      if (file !== undefined) this.held.set(path, file);
    }
  }

  /** What a check has thrown, for as long as it holds. */
  get fault(): KevError | undefined {
    return this.failedCheck?.();
  }

  requireUnchanged(): void {
    this.require(this.stamps, 'changed or removed', (path) => statSync(path, { bigint: true }));
  }

  /** Runs a load, and refuses it if any file has changed by its start or by its end. */
  async load<Part extends { close(): Promise<void> }>(open: () => Promise<Part>): Promise<Part> {
    this.requireUnchanged();
    const part = await open();
    try {
      this.requireUnchanged();
      return part;
    } catch (error) {
      await part.close();
      throw error;
    }
  }

  /** Runs a pass, and refuses it if the very file that holds the loaded weights has been written to. */
  async pass<Result>(run: () => Promise<Result>): Promise<Result> {
    const check = (): void =>
      this.require(this.held, 'overwritten', (path) => fstatSync(this.held.get(path) as number, { bigint: true }));
    check();
    return run().finally(check);
  }

  close(): void {
    for (const file of this.held.values()) closeSync(file);
    this.held.clear();
  }

  private require(files: ReadonlyMap<string, unknown>, verb: string, stat: (path: string) => BigIntStats): void {
    const check = (): KevError | undefined => {
      const path = [...files.keys()].find((each) => this.stamps.get(each) !== stampOf(orUndefined(() => stat(each))));
      if (path === undefined) return undefined;
      const message = `${path} was ${verb} after the model was loaded; restart the server, or load the model again`;
      return new KevError('load_failed', message, { details: { path } });
    };
    const fault = check();
    if (!fault) return;
    this.failedCheck = check;
    throw fault;
  }
}

function stampOf(stats: BigIntStats | undefined): string | undefined {
  return stats && `${stats.ino}:${stats.size}:${stats.mtimeNs}`;
}

/** A file that is missing or unreadable gets its error from the code that needs it. */
