import { createHash, type Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { ChunkDecoder } from '../../core/decode-text.js';
import { unreadable } from '../../core/errors.js';
import { LineReader, splitLines } from './lines.js';

export type Notify = (message: string) => void;

/** What a first pass over a file finds. A pipe cannot be read twice, and has none. */
export interface Survey {
  readonly sha256: string;
  readonly lineCount: number;
  /** The file has a byte order mark or is not UTF-8, as Excel saves it. */
  readonly isMarkedOrLegacy: boolean;
}

export interface Source {
  readonly name: string;
  readonly lines: LineReader;
  readonly survey: Survey | undefined;
  close(): void;
}

/** A file, or standard input for `-`. A file in a bad encoding is refused here, before any row is answered. */
export async function openSource(path: string, notify: Notify): Promise<Source> {
  const name = path === '-' ? 'standard input' : path;
  const survey = path === '-' ? undefined : await surveyOf(path);
  const stream = path === '-' ? process.stdin : createReadStream(path);
  const decoder = new ChunkDecoder();
  async function* pieces(): AsyncGenerator<string> {
    let isTold = false;
    for await (const piece of textOf(stream, name, decoder)) {
      if (decoder.assumed && !isTold) notify(`${name} is not UTF-8, so it was read as ${decoder.assumed}`);
      isTold = decoder.assumed !== undefined;
      yield piece;
    }
  }
  return { name, lines: new LineReader(splitLines(pieces())), survey, close: () => stream.destroy() };
}

async function surveyOf(path: string): Promise<Survey | undefined> {
  const found = await stat(path).catch((error) => {
    throw unreadable(path, error);
  });
  if (!found.isFile() || path.startsWith('/dev/')) return undefined;
  const [hash, decoder] = [createHash('sha256'), new ChunkDecoder()];
  let lineCount = 0;
  for await (const lines of splitLines(textOf(createReadStream(path), path, decoder, hash))) lineCount += lines.length;
  return { sha256: hash.digest('hex'), lineCount, isMarkedOrLegacy: decoder.isMarkedOrLegacy };
}

async function* textOf(stream: Readable, name: string, decoder: ChunkDecoder, hash?: Hash): AsyncGenerator<string> {
  try {
    for await (const chunk of stream) {
      hash?.update(chunk);
      yield decoder.push(chunk);
    }
  } catch (error) {
    throw unreadable(name, error);
  }
  yield decoder.end();
}
