import { createHash } from 'node:crypto';
import { type BigIntStats, constants, createReadStream, fstatSync } from 'node:fs';
import { access, copyFile, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { KevError, orUndefined, systemCodeOf, unwritable } from '../core/errors.js';
import { type Lock, lockOrRefuse } from './lock.js';
import { saveWhole } from './user-files.js';

// Every file that a command writes is claimed here first, so that no input, other run or hand work is overwritten.

/** Enough for a wide header, or for the questions above a taught file's weights. */
const START_BYTES = 2 ** 22;

/** How each kind of file that kev-serve writes is recognised. */
const STARTS = {
  results: /^(\{"line": \d|[^\n]*[,\t]kev\.error\n)/,
  mistakes: /^[^\n]*[,\t]kev\.line\n/,
  report: /^<!doctype html>.*<title>Evaluation of /s,
  calibration: /^\{\s*"version": \d+,\s*"temperature": [^,]+,\s*"model"/,
  taught: /"taught":\s*\{\s*"version"/,
};

export interface Output {
  /** What names it in messages. */
  readonly flag: string;
  readonly path: string | undefined;
  /** What may be replaced. With `kept`, the caller reads whatever is there, and keeps it in what it writes. */
  readonly kind: keyof typeof STARTS | 'kept';
}

export class OutputFile {
  constructor(
    readonly path: string,
    private readonly kind: Output['kind'],
    private readonly notify: (message: string) => void,
    /** With its links followed. A pipe or a device has none, and no lock. */
    private readonly target?: string,
    private readonly lock?: Lock,
  ) {}

  /** Replaces the file all at once. */
  async save(text: string): Promise<void> {
    await this.prepare();
    await saveWhole(this.path, text);
    await this.seal();
  }

  /** Throws if another run has taken the file over. */
  checkLock(): void {
    if (this.lock && !this.lock.isHeld()) throw inUse(this.path);
  }

  /** Before writing in place. A table that was never sealed may have been edited, so unless it `continues` it is copied. */
  async prepare(continues = false): Promise<void> {
    this.checkLock();
    if (!this.sealPath) return;
    if (!continues && (await this.checkHandWork()) === 'unknown') {
      this.notify(`${this.path} may hold edits, so it was kept as ${await backUp(this.path)}`);
    }
    await rm(this.sealPath, { force: true });
  }

  /** Records that all of the file is this run's work, so that a later run can tell whether a person changed it. */
  async seal(): Promise<void> {
    if (!this.sealPath || !this.lock?.isHeld()) return;
    // Without it, the next run only makes a needless copy.
    await writeFile(this.sealPath, await digestOf(this.path)).catch(() => undefined);
  }

  /** Throws if the file holds a person's work. */
  async checkHandWork(): Promise<'none' | 'unknown'> {
    const { path, kind, sealPath } = this;
    if (!this.target || kind === 'kept' || !(await statOf(path))?.size) return 'none';
    const refusal = (problem: string): KevError =>
      new KevError('invalid_option', `${path} ${problem}, so it is not replaced; write to another file, or remove it`);
    const start = Buffer.concat(await createReadStream(path, { end: START_BYTES }).toArray()).toString();
    const sealed = sealPath && (await readFile(sealPath, 'utf8').catch(() => undefined));
    if (sealed) {
      if (sealed === (await digestOf(path))) return 'none';
      throw refusal('was changed after kev-serve wrote it');
    }
    if (STARTS[kind].test(start)) return 'unknown';
    throw refusal('holds something that this command did not write');
  }

  async release(): Promise<void> {
    await this.lock?.release();
  }

  /** Only rows get labels and corrections by hand. */
  private get sealPath(): string | undefined {
    const holdsRows = this.kind === 'results' || this.kind === 'mistakes';
    return holdsRows && this.target ? hiddenBeside(this.target, 'sha256') : undefined;
  }
}

export interface Claim {
  /** By flag. */
  readonly files: ReadonlyMap<string, OutputFile>;
  release(): Promise<void>;
}

/**
 * Locks the outputs. Before any work is done, it refuses one that cannot be written, that another run is writing, that
 * holds hand work, or that is one of the inputs under any name: a link, another spelling, or a redirection.
 * `continued` is the flag of an output that will only be added to.
 */
export async function claimOutputs(
  outputs: readonly Output[],
  inputs: readonly (string | undefined)[],
  notify: (message: string) => void,
  continued?: string,
): Promise<Claim> {
  const read = await Promise.all(inputs.map((path) => (path === '-' ? statOfOpen(0) : statOf(path))));
  const refuseInput = (name: string, file: BigIntStats | undefined): void => {
    if (!read.some((input) => isSameFile(input, file))) return;
    throw new KevError('invalid_option', `${name} would overwrite an input; write to another file`);
  };
  refuseInput('standard output', statOfOpen(1));
  const files = new Map<string, OutputFile>();
  const taken: { name: string; existing: BigIntStats | undefined }[] = [];
  const release = async (): Promise<void> =>
    void (await Promise.all([...files.values()].map((file) => file.release())));
  for (const { flag, path, kind } of outputs) {
    if (path === undefined) continue;
    try {
      const existing = await statOf(path);
      const target = await realpath(path).catch(async () => join(await realpath(dirname(path)), basename(path)));
      // macOS and Windows take names that differ only in case for one file.
      const name = target.normalize().toLowerCase();
      if (path === '' || taken.some((other) => other.name === name || isSameFile(other.existing, existing))) {
        throw new KevError('invalid_option', `${flag} needs a file of its own; give it another path`);
      }
      taken.push({ name, existing });
      refuseInput(`${flag} ${path}`, existing);
      if (existing?.isDirectory()) throw Object.assign(new Error(), { code: 'EISDIR' });
      await access(existing ? path : dirname(path), constants.W_OK);
      const isStream = (existing && !existing.isFile()) || /^\/dev\/(std|fd\/)/.test(resolve(path));
      const lock = isStream ? undefined : await lockOrRefuse(hiddenBeside(target, 'lock'), inUse(path));
      const file = new OutputFile(path, kind, notify, lock && target, lock);
      files.set(flag, file);
      if (flag !== continued) await file.checkHandWork();
    } catch (error) {
      await release();
      throw unwritable(path, error);
    }
  }
  return { files, release };
}

/** Windows has 64-bit file ids, which a plain number would round. */
export function isSameFile(a: BigIntStats | undefined, b: BigIntStats | undefined): boolean {
  return !!a?.isFile() && a.dev === b?.dev && a.ino === b.ino;
}

export function hiddenBeside(path: string, extension: string): string {
  return join(dirname(path), `.${basename(path)}.${extension}`);
}

async function backUp(path: string, number = 1): Promise<string> {
  const copy = join(dirname(path), `${basename(path, extname(path))}.backup-${number}${extname(path)}`);
  return copyFile(path, copy, constants.COPYFILE_EXCL).then(
    () => copy,
    (error) => (systemCodeOf(error) === 'EEXIST' ? backUp(path, number + 1) : Promise.reject(unwritable(copy, error))),
  );
}

async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}

function inUse(path: string): KevError {
  const message = `another run is writing ${path}; wait for it to end, or write to another file`;
  return new KevError('file_unwritable', message, { details: { path } });
}

async function statOf(path: string | undefined): Promise<BigIntStats | undefined> {
  return path === undefined ? undefined : stat(path, { bigint: true }).catch(() => undefined);
}

/** Windows cannot describe every handle that a process is started with. */
export function statOfOpen(fd: number): BigIntStats | undefined {
  return orUndefined(() => fstatSync(fd, { bigint: true }));
}
