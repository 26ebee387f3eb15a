import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { deserialize, serialize } from 'node:v8';

/** Where plain data that is slow to make is kept between starts. */
export interface SavedFile {
  readonly path: string;
  /** Changes with all that the data depends on. */
  readonly stamp: string;
}

const SEAL_BYTES = 32;

/** The saved result of `make`, unless it is missing, stale or damaged. */
export async function savedOr<Data>(file: SavedFile | undefined, make: () => Promise<Data>): Promise<Data> {
  if (!file) return make();
  const { path, stamp } = file;
  const sealOf = (bytes: Buffer): Buffer => createHash('sha256').update(stamp).update(bytes).digest();
  const saved = await readFile(path).catch(() => Buffer.alloc(0));
  if (sealOf(saved.subarray(SEAL_BYTES)).equals(saved.subarray(0, SEAL_BYTES)))
    return deserialize(saved.subarray(SEAL_BYTES));

  const data = await make();
  const [bytes, draft] = [serialize(data), `${path}.${randomUUID()}`];
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, [sealOf(bytes), bytes]);
    await rename(draft, path);
  } catch {
    // It only saves time, so a full or read-only cache is no reason to stop.
    await rm(draft, { force: true }).catch(() => undefined);
  }
  return data;
}
