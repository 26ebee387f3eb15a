import { readModelFile } from '../../files/model-files.js';
import { corruptPackage } from '../../mlpackage/faults.js';

/** The fp32 tensors of a safetensors file, by name. */
export type HostWeights = (name: string, size: number) => Float32Array;

export async function readHostWeights(path: string): Promise<HostWeights> {
  const bytes = await readModelFile(path, () => corruptPackage(path, 'is missing'));
  let start: number;
  let header: Record<string, { dtype?: unknown; data_offsets?: number[] } | undefined> | null;
  try {
    start = 8 + Number(bytes.readBigUInt64LE());
    header = JSON.parse(bytes.toString('utf8', 8, start));
  } catch {
    throw corruptPackage(path, 'is cut or is not a safetensors file');
  }
  return (name, size) => {
    const [from = 0, to = 0] = header?.[name]?.data_offsets ?? [];
    const data = bytes.subarray(start + from, start + to);
    if (header?.[name]?.dtype !== 'F32' || data.length !== 4 * size) throw corruptPackage(path, `lacks ${name}`);
    return new Float32Array(new Uint8Array(data).buffer);
  };
}
