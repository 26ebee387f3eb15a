import type { Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { KevError, messageOf, unreadable } from '../core/errors.js';
import { limitExceeded } from '../core/limits.js';
import { Replay } from './replay.js';

/** Real exports shrink 5 to 30 times, and a bomb 1,000 times. */
const UNPACKED = { bytes: 256 * 2 ** 20, ratio: 100 };
const CHUNK_BYTES = 2 ** 16;

export interface Bytes {
  /** For messages. */
  readonly name: string;
  /** Unpacked, if they came as gzip. */
  readonly chunks: Replay<Buffer>;
  readonly isPacked: boolean;
  close(): void;
}

/** A file's path, `-` for standard input, a file that is held in memory, or one that is open. */
export type Origin =
  string | ({ readonly name: string } & ({ readonly bytes: Uint8Array } | { readonly stream: Readable }));

/** `hash` gets the bytes as they are stored. */
export async function openBytes(origin: Origin, hash?: Hash): Promise<Bytes> {
  const [name, stream] = streamOf(origin);
  const stored = new Replay(chunksOf(stream, name, hash));
  const isPacked = (await headOf(stored, (head) => head.length >= 2 || head === '\n')).startsWith('\x1f\x8b');
  const chunks = isPacked ? new Replay(gunzipped(stored, name)) : stored;
  return { name, chunks, isPacked, close: () => stream.destroy() };
}

function streamOf(origin: Origin): [name: string, stream: Readable] {
  if (origin === '-') return ['standard input', process.stdin];
  if (typeof origin === 'string') return [origin, createReadStream(origin)];
  return [origin.name, 'stream' in origin ? origin.stream : Readable.from(piecesOf(origin.bytes))];
}

function* piecesOf(bytes: Uint8Array): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield Buffer.from(bytes.subarray(at, at + CHUNK_BYTES));
}

/** The first chunks, a character for each byte. */
export async function headOf(chunks: Replay<Buffer>, isEnough: (head: string) => boolean): Promise<string> {
  const joined = (first: readonly Buffer[]): string => Buffer.concat(first).toString('latin1');
  return joined(await chunks.start((first) => isEnough(joined(first))));
}

export function checkUnpackedSize(name: string, packed: number, unpacked: number): void {
  const most = Math.max(UNPACKED.bytes, UNPACKED.ratio * packed);
  if (unpacked <= most) return;
  const message = `${name} unpacks to over ${UNPACKED.bytes / 2 ** 20} MiB and over ${UNPACKED.ratio} times its size, which is the limit; if you trust it, give its rows as a plain file`;
  throw limitExceeded('unpackedBytes', most, message);
}

async function* chunksOf(stream: Readable, name: string, hash: Hash | undefined): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of stream) {
      hash?.update(chunk);
      yield chunk;
    }
  } catch (error) {
    throw unreadable(name, error);
  }
}

async function* gunzipped(stored: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  const gunzip = (await import('node:zlib')).createGunzip({ chunkSize: CHUNK_BYTES });
  let unpacked = 0;
  try {
    // A failure of the source comes out of the loop too.
    for await (const chunk of pipeline(stored, gunzip, () => undefined)) {
      unpacked += chunk.length;
      checkUnpackedSize(name, gunzip.bytesWritten, unpacked);
      yield chunk;
    }
  } catch (error) {
    if (error instanceof KevError) throw error;
    throw new KevError('invalid_encoding', `${name} is gzip, but cut or damaged (${messageOf(error)}); get it again`);
  }
}
