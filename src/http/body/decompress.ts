import { brotliDecompressSync, unzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import { KevError, systemCodeOf } from '../../core/errors.js';
import { mebibytes, quote } from '../../core/wording.js';
import { httpError, overLimit } from '../failure.js';
import { HTTP_LIMITS } from '../limits.js';

const LIMIT = HTTP_LIMITS.bodyBytes;
const unzip = (bytes: Buffer): Buffer => unzipSync(bytes, { maxOutputLength: LIMIT });

const DECODERS = new Map<string, (bytes: Buffer) => Buffer>([
  ['zstd', unzstd],
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', unzip],
  ['br', (bytes) => brotliDecompressSync(bytes, { maxOutputLength: LIMIT })],
]);

/** It blocks, so it runs in a worker. `bytes` may be changed. */
export function decompress({ bytes, encoding }: { bytes: Uint8Array; encoding: string }): Uint8Array {
  const decode = DECODERS.get(encoding);
  if (!decode) {
    const message = `the Content-Encoding ${quote(encoding)} is not supported; use zstd, gzip, deflate, br or none`;
    throw httpError(415, 'invalid_encoding', message);
  }
  try {
    return decode(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  } catch (error) {
    if (error instanceof KevError) throw error;
    if (systemCodeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
    throw httpError(400, 'invalid_encoding', `the body is not whole ${encoding} data; check its Content-Encoding`);
  }
}

function tooLarge(): KevError {
  const message = `the body decompresses to over the ${mebibytes(LIMIT)} limit; shorten the text or send fewer questions`;
  return overLimit(413, 'requestBytes', LIMIT, message);
}

/** Node 20 has no zstd. */
function unzstd(bytes: Buffer): Buffer {
  const blocks: Buffer[] = [];
  let size = 0;
  const keep = (block: Uint8Array): void => {
    size += block.length;
    if (size > LIMIT) throw tooLarge();
    blocks.push(Buffer.from(block));
  };
  for (let rest = bytes; rest.length > 0; ) {
    const length = prepareFrame(rest);
    new Decompress(keep).push(rest.subarray(0, length), true);
    rest = rest.subarray(length);
  }
  return Buffer.concat(blocks);
}

const SKIPPABLE_MAGIC = 0x184d2a5;
const RUN_BLOCK = 1;
/** The descriptor of the smallest window that holds the body limit. */
const LARGEST_WINDOW = (Math.ceil(Math.log2(LIMIT)) - 10) << 3;

/**
 * Returns the length of the first frame (RFC 8878). fzstd allocates whatever window a frame asks for, up to 2 GB, so
 * that is lowered first: no output within the limit can refer further back than the limit.
 */
function prepareFrame(frame: Buffer): number {
  if (frame.readUInt32LE(0) >>> 4 === SKIPPABLE_MAGIC) return 8 + frame.readUInt32LE(4);
  if (frame.readUInt32LE(0) !== 0xfd2fb528) throw new Error('no zstd frame');
  const flags = frame.readUInt8(4);
  const isOneSegment = (flags >> 5) & 1;
  if (!isOneSegment) frame.writeUInt8(Math.min(frame.readUInt8(5), LARGEST_WINDOW), 5);
  let at = 6 - isOneSegment + ([0, 1, 2, 4][flags & 3] as number);
  const sizeBytes = [isOneSegment, 2, 4, 8][flags >> 6] as number;
  if (frame.subarray(at, at + sizeBytes).reduceRight((size, byte) => size * 256 + byte, 0) > LIMIT) throw tooLarge();
  at += sizeBytes;
  for (let header = 0; (header & 1) === 0; at += 3 + (((header >> 1) & 3) === RUN_BLOCK ? 1 : header >> 3)) {
    header = frame.readUIntLE(at, 3);
  }
  const checksumBytes = flags & 4;
  if (at + checksumBytes > frame.length) throw new Error('cut frame');
  return at + checksumBytes;
}
