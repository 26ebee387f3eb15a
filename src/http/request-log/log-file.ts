import { constants, type FileHandle, open, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCodeOf, unwritable } from '../../core/errors.js';
import { mebibytes } from '../../core/wording.js';
import { HTTP_LIMITS } from '../limits.js';
import type { Log } from '../log.js';

const OWNER_ONLY = 0o600;
const OTHERS = 0o007;
const PIPE_WAIT_MS = 25;
const NEWLINE = 0x0a;

/** Appends lines behind the requests' backs. A slow or failing disk costs lines, which are counted, and nothing else. */
export class LogFile {
  private waiting: string[] = [];
  private backlogBytes = 0;
  private writing: Promise<void> | undefined;
  private lost = 0;
  private endsMidLine = false;
  private isAbandoned = false;

  private constructor(
    private readonly path: string,
    private file: FileHandle,
    private readonly log: Log,
  ) {}

  static async open(path: string, log: Log): Promise<LogFile> {
    const file = await openPrivately(path).catch((cause) => Promise.reject(unwritable(path, cause)));
    return new LogFile(path, file, log);
  }

  /** `line` is ASCII, with no line break. It is only made if there is room for it. */
  add(line: () => string): void {
    const { logBacklogBytes } = HTTP_LIMITS;
    if (this.backlogBytes >= logBacklogBytes) {
      this.lose(1, `${mebibytes(logBacklogBytes)} of lines are waiting for ${this.path}; use a faster disk or reader`);
      return;
    }
    const text = `${line()}\n`;
    this.waiting.push(text);
    this.backlogBytes += text.length;
    this.writing ??= this.drain();
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => {
      this.isAbandoned = true;
    }, HTTP_LIMITS.logCloseMs);
    await this.writing;
    clearTimeout(timer);
    this.reportLoss();
    await this.file.close().catch(() => undefined);
  }

  private async drain(): Promise<void> {
    while (this.waiting.length > 0) {
      const lines = this.waiting.join('');
      this.waiting = [];
      await this.write(lines);
      this.backlogBytes -= lines.length;
    }
    this.writing = undefined;
  }

  private async write(lines: string): Promise<void> {
    let rest = Buffer.from(lines);
    try {
      await this.followRotation();
      // A line that a full disk cut short must not spoil the next.
      if (this.endsMidLine) await this.file.write('\n');
      this.endsMidLine = false;
      while (rest.length > 0) {
        const written = await this.writeSome(rest);
        if (written > 0) this.endsMidLine = rest[written - 1] !== NEWLINE;
        rest = rest.subarray(written);
      }
      this.reportLoss();
    } catch (cause) {
      this.lose(rest.toString().split('\n').length - 1, unwritable(this.path, cause).message);
    }
  }

  private async writeSome(bytes: Buffer): Promise<number> {
    try {
      return (await this.file.write(bytes)).bytesWritten;
    } catch (error) {
      if (systemCodeOf(error) !== 'EAGAIN' || this.isAbandoned) throw error;
      return sleep(PIPE_WAIT_MS, 0);
    }
  }

  /** Starts a new file when the old one has been renamed or removed. */
  private async followRotation(): Promise<void> {
    const [held, named] = await Promise.all([this.file.stat(), stat(this.path).catch(() => undefined)]);
    if (!held.isFile() || (named?.ino === held.ino && named.dev === held.dev)) return;
    const old = this.file;
    this.file = await openPrivately(this.path);
    this.endsMidLine = false;
    await old.close();
  }

  private lose(lines: number, cause: string): void {
    if (this.lost === 0) this.log('error', 'the request log is losing lines', { error: cause });
    this.lost += lines;
  }

  private reportLoss(): void {
    if (this.lost > 0) this.log('warn', 'the request log lost lines', { lines_lost: this.lost });
    this.lost = 0;
  }
}

async function openPrivately(path: string): Promise<FileHandle> {
  const { O_APPEND, O_CREAT, O_NONBLOCK, O_WRONLY } = constants;
  // A pipe that nobody reads would otherwise hold a thread, and the process, for ever.
  const file = await open(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, OWNER_ONLY);
  try {
    // `touch` leaves a file open to all. One that is open to its group alone was made so for a log shipper.
    const found = await file.stat();
    if (found.isFile() && found.mode & OTHERS) await file.chmod(OWNER_ONLY);
    return file;
  } catch (error) {
    await file.close();
    throw error;
  }
}
