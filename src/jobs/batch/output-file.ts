import { appendFileSync, createReadStream } from 'node:fs';
import { open, rm, stat, truncate } from 'node:fs/promises';
import { unwritable } from '../../core/errors.js';
import type { OutputFile } from '../../files/outputs.js';
import type { InputRow } from '../../formats/row.js';
import { cannotResume, checkpointPath, type RunIdentity, requireSameRun, writeCheckpoint } from './checkpoint.js';
import type { OutputFormat, RowStatus } from './formats.js';

const LINE_FEED = 0x0a;
const QUOTE = 0x22;

export interface Sink {
  /** Resolves to false once nobody reads any more. */
  write(text: string): Promise<boolean>;
  close(): Promise<void>;
}

export interface OutputPlan {
  readonly output: OutputFile;
  readonly format: OutputFormat;
  /** Absent when the input is a pipe, whose run cannot be resumed. */
  readonly identity: RunIdentity | undefined;
  /** Resuming takes from `rows` those that the file already holds, and reports each. */
  readonly resume?:
    | {
        /** The model's former build began the output, and the present one may finish it. */
        readonly isOnFormerBuild: boolean;
        readonly rows: AsyncIterator<InputRow>;
        onKept(line: number, status: RowStatus): void;
      }
    | undefined;
}

export async function openOutputFile(plan: OutputPlan): Promise<Sink> {
  const { output, format, identity } = plan;
  const { path } = output;
  const fail = (error: unknown): never => {
    throw unwritable(path, error);
  };
  const keptBytes = await keepFinishedRecords(plan).catch(fail);
  await output.prepare(plan.resume !== undefined).catch(fail);
  const file = await open(path, keptBytes > 0 ? 'a' : 'w').catch(fail);
  try {
    if (keptBytes === 0) {
      // The file is empty by now, so no checkpoint ever vouches for another run's rows.
      if ((await file.stat()).isFile() && !path.startsWith('/dev/')) {
        await (identity ? writeCheckpoint(path, identity) : rm(checkpointPath(path), { force: true }));
      }
      await file.appendFile(format.preamble);
    }
  } catch (error) {
    await file.close();
    fail(error);
  }
  async function write(text: string): Promise<boolean> {
    try {
      output.checkLock();
      // A trip to the thread pool for each row would wait behind the model's threads, and costs more than the write.
      appendFileSync(file.fd, text);
    } catch (error) {
      fail(error);
    }
    return true;
  }
  async function close(): Promise<void> {
    await file.close().catch(fail);
    // Records that were kept may have been edited.
    if (keptBytes === 0) await output.seal();
  }
  return { write, close };
}

/** Checks each whole record against its row, cuts off a half-written one, and returns the bytes left. */
async function keepFinishedRecords({ output, format, identity, resume }: OutputPlan): Promise<number> {
  const { path } = output;
  const size = (await stat(path).catch(() => undefined))?.size ?? 0;
  if (!resume || !identity || size === 0) return 0;
  await requireSameRun(path, identity, resume.isOnFormerBuild);
  let bytes = 0;
  for await (const record of wholeRecords(path, format.isTable)) {
    const text = record.toString();
    if (bytes === 0 && format.preamble) {
      if (text !== format.preamble) throw cannotResume(path, 'its header was edited');
    } else {
      const { value: row, done } = await resume.rows.next();
      if (done) throw cannotResume(path, 'it has more rows than the input');
      const opening = Buffer.from(format.opening(row)).toString();
      if (!text.startsWith(opening)) throw cannotResume(path, `it was edited at the result for line ${row.line}`);
      resume.onKept(row.line, format.statusOf(text.slice(opening.length)));
    }
    bytes += record.length;
  }
  output.checkLock();
  await truncate(path, bytes);
  return bytes;
}

export async function headerLineOf(path: string): Promise<string | undefined> {
  for await (const record of wholeRecords(path, true)) return record.toString();
  return undefined;
}

async function* wholeRecords(path: string, hasQuotedBreaks: boolean): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let isQuoted = false;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      if (hasQuotedBreaks && chunk[at] === QUOTE) isQuoted = !isQuoted;
      if (isQuoted || chunk[at] !== LINE_FEED) continue;
      yield Buffer.concat([...pieces, chunk.subarray(start, at + 1)]);
      [pieces, start] = [[], at + 1];
    }
    pieces.push(chunk.subarray(start));
  }
}
