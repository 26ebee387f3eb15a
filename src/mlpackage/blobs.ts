import { type FileHandle, open } from 'node:fs/promises';
import { elementCount } from '../core/tensor.js';
import { formatCount } from '../core/wording.js';
import { corruptPackage } from './faults.js';
import { type BlobReference, ELEMENT_BYTES, isElementType, type Literal, type TensorType } from './program.js';

// The weight file's layout, from coremltools' StorageFormat.hpp.
const RECORD_BYTES = 64;
const STORAGE_VERSION = 2;
const SENTINEL = 0xdeadbeef;
const BLOB_TYPES: Record<string, number> = { fp16: 1, fp32: 2, uint8: 3, int8: 4, int16: 6, uint16: 7, int32: 14 };

/** Where a blob's data lies. */
export interface FileRange {
  readonly path: string;
  readonly offset: number;
  readonly length: number;
}

function extentOf(record: Buffer): Omit<FileRange, 'path'> {
  return { length: Number(record.readBigUInt64LE(8)), offset: Number(record.readBigUInt64LE(16)) };
}

/** A weight file, whose records are checked against what the program says of them. */
export class BlobFile {
  private constructor(
    private readonly file: FileHandle,
    private readonly path: string,
    private readonly size: number,
  ) {}

  static async from(file: FileHandle, path: string): Promise<BlobFile> {
    const blobs = new BlobFile(file, path, (await file.stat()).size);
    const header = await blobs.record(0);
    if (header.readUInt32LE(4) !== STORAGE_VERSION) throw corruptPackage(path, 'is not a Core ML weight file');
    return blobs;
  }

  async locate(recordOffset: number, { dtype, shape }: TensorType): Promise<FileRange> {
    const record = await this.record(recordOffset);
    if (record.readUInt32LE(0) !== SENTINEL)
      throw corruptPackage(this.path, `has no weight record at byte ${recordOffset}`);
    const { offset, length } = extentOf(record);
    if (isElementType(dtype)) {
      const agrees =
        record.readUInt32LE(4) === BLOB_TYPES[dtype] && length === elementCount(shape) * ELEMENT_BYTES[dtype];
      if (!agrees)
        throw corruptPackage(
          this.path,
          `does not hold the ${dtype}[${shape}] weight that the model puts at byte ${recordOffset}`,
        );
    }
    this.requireBytes(offset, length);
    return { path: this.path, offset, length };
  }

  /** Follows the records from first to last, which finds a cut without reading any program. */
  async requireWhole(): Promise<void> {
    const count = (await this.record(0)).readUInt32LE(0);
    for (let [index, next] = [0, RECORD_BYTES]; index < count; index++) {
      const record = await this.record(next);
      const { offset, length } = extentOf(record);
      // Other damage is named by `locate`, if the program uses that record.
      if (record.readUInt32LE(0) !== SENTINEL || offset <= next) return;
      this.requireBytes(offset, length);
      next = Math.ceil((offset + length) / RECORD_BYTES) * RECORD_BYTES;
    }
  }

  private async record(offset: number): Promise<Buffer> {
    this.requireBytes(offset, RECORD_BYTES);
    return (await this.file.read(Buffer.alloc(RECORD_BYTES), 0, RECORD_BYTES, offset)).buffer;
  }

  private requireBytes(offset: number, length: number): void {
    if (offset >= 0 && offset + length <= this.size) return;
    throw corruptPackage(
      this.path,
      `is cut: it has ${formatCount(this.size)} bytes, and the model reads up to byte ${formatCount(offset + length)}`,
    );
  }
}

/** Writes a weight file that has each literal's data where its program looks for it. */
export async function writeBlobFile(path: string, blobs: Iterable<[Literal, NodeJS.ArrayBufferView]>): Promise<void> {
  const file = await open(path, 'w');
  async function writeAt(position: number, { buffer, byteOffset, byteLength }: NodeJS.ArrayBufferView): Promise<void> {
    // On a full disk a write may be short, and only the next one fails.
    for (let done = 0; done < byteLength; ) {
      const rest = new Uint8Array(buffer, byteOffset + done, byteLength - done);
      done += (await file.write(rest, 0, rest.length, position + done)).bytesWritten;
    }
  }
  try {
    let count = 0;
    for (const [{ dtype, blob }, data] of blobs) {
      const { offset } = blob as BlobReference;
      const record = Buffer.alloc(RECORD_BYTES);
      record.writeUInt32LE(SENTINEL, 0);
      record.writeUInt32LE(BLOB_TYPES[dtype] as number, 4);
      record.writeBigUInt64LE(BigInt(data.byteLength), 8);
      record.writeBigUInt64LE(BigInt(offset + RECORD_BYTES), 16);
      await writeAt(offset, record);
      await writeAt(offset + RECORD_BYTES, data);
      count++;
    }
    await writeAt(0, Uint32Array.of(count, STORAGE_VERSION));
  } finally {
    await file.close();
  }
}
