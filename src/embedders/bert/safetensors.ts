import { readSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { z } from 'zod';
import { widenHalves } from '../../core/half.js';
import { elementCount, type Shape, sameShape } from '../../core/tensor.js';
import { openModelFile } from '../../files/model-files.js';
import { corruptPackage } from '../../mlpackage/faults.js';

// The safetensors format: the length of a JSON header, that header, then the tensors' bytes. It holds no code.

const ELEMENT_BYTES: Record<string, number> = { F32: 4, F16: 2, BF16: 2, I8: 1 };
const LARGEST_HEADER_BYTES = 2 ** 24;
const size = z.int().nonnegative();
const TENSOR = z.object({ dtype: z.string(), shape: z.array(size), data_offsets: z.tuple([size, size]) });

/** It reads synchronously, so it belongs on a worker. */
export class Safetensors {
  private constructor(
    private readonly file: FileHandle,
    readonly path: string,
    private readonly tensors: ReadonlyMap<string, z.infer<typeof TENSOR>>,
    private readonly dataStart: number,
  ) {}

  /** `rename` gives the name by which a tensor will be asked for. */
  static async open(path: string, rename = (name: string): string => name): Promise<Safetensors> {
    const file = await openModelFile(path, () => corruptPackage(path, 'is missing'));
    try {
      const read = async (length: number, at: number) => (await file.read(Buffer.alloc(length), 0, length, at)).buffer;
      const length = Math.min(Number((await read(8, 0)).readBigUInt64LE()), LARGEST_HEADER_BYTES);
      const { __metadata__, ...header } = JSON.parse((await read(length, 8)).toString());
      const tensors = new Map(Object.entries(header).map(([name, tensor]) => [rename(name), TENSOR.parse(tensor)]));
      const room = (await file.stat()).size - 8 - length;
      if ([...tensors.values()].some(({ data_offsets: [, end] }) => end > room)) throw new RangeError();
      return new Safetensors(file, path, tensors, 8 + length);
    } catch {
      await file.close();
      throw corruptPackage(path, 'is cut or is not a safetensors file');
    }
  }

  shapeOf(name: string): Shape {
    return this.tensor(name).shape;
  }

  requireShape(name: string, shape: Shape): void {
    const found = this.shapeOf(name);
    if (!sameShape(found, shape)) throw corruptPackage(this.path, `has a ${name} of shape [${found}], not [${shape}]`);
  }

  /** The stored bytes of some of a tensor's rows. */
  rows(name: string, first: number, count: number): ArrayBuffer {
    const { shape, data_offsets: offsets } = this.tensor(name);
    const [rows = 0] = shape;
    if (first + count > rows) throw corruptPackage(this.path, `has too few rows in ${name}`);
    const rowBytes = (offsets[1] - offsets[0]) / rows;
    const bytes = new Uint8Array(count * rowBytes);
    const read = readSync(this.file.fd, bytes, 0, bytes.length, this.dataStart + offsets[0] + first * rowBytes);
    if (read < bytes.length) throw corruptPackage(this.path, 'is cut');
    return bytes.buffer;
  }

  floatRows(name: string, first: number, count: number): Float32Array {
    const bytes = this.rows(name, first, count);
    const { dtype } = this.tensor(name);
    if (dtype === 'F32') return new Float32Array(bytes);
    if (dtype === 'F16') return widenHalves(new Uint16Array(bytes));
    if (dtype === 'BF16') return new Float32Array(new Uint32Array(new Uint16Array(bytes)).map((x) => x << 16).buffer);
    throw corruptPackage(this.path, `holds ${name} as ${dtype}, not as floats`);
  }

  floats(name: string, shape: Shape = this.shapeOf(name)): Float32Array {
    this.requireShape(name, shape);
    return this.floatRows(name, 0, shape[0] ?? 0);
  }

  close(): Promise<void> {
    return this.file.close();
  }

  private tensor(name: string): z.infer<typeof TENSOR> {
    const tensor = this.tensors.get(name);
    const bytes = tensor && elementCount(tensor.shape) * (ELEMENT_BYTES[tensor.dtype] ?? Number.NaN);
    if (tensor && bytes === tensor.data_offsets[1] - tensor.data_offsets[0]) return tensor;
    throw corruptPackage(this.path, `has no usable tensor ${name}`);
  }
}

export interface NewTensor {
  readonly shape: Shape;
  /** A Uint16Array holds fp16. */
  readonly data: Float32Array | Uint16Array | Int8Array;
}

/** The parts of a file that holds these tensors, to be written end to end. */
export function safetensorsFile(tensors: Readonly<Record<string, NewTensor>>): NodeJS.ArrayBufferView[] {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { shape, data }]) => {
    const dtype = { 4: 'F32', 2: 'F16', 1: 'I8' }[data.BYTES_PER_ELEMENT];
    end += data.byteLength;
    return [name, { dtype, shape, data_offsets: [end - data.byteLength, end] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  return [BigUint64Array.of(BigInt(header.length)), header, ...Object.values(tensors).map(({ data }) => data)];
}
