import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { deserialize, serialize } from 'node:v8';

/** Where a translation is kept between starts. Reading and translating a small package take longer than running it. */
export interface TranslationFile {
  readonly path: string;
  /** Changes with all that the translation depends on. */
  readonly stamp: string;
}

const SEAL_BYTES = 32;

/** The saved result of `translate`, unless it is missing, stale or damaged. */
export async function savedOr<Translation>(
  { path, stamp }: TranslationFile,
  translate: () => Promise<Translation>,
): Promise<Translation> {
  const sealOf = (bytes: Buffer): Buffer => createHash('sha256').update(stamp).update(bytes).digest();
  const saved = await readFile(path).catch(() => Buffer.alloc(0));
  if (sealOf(saved.subarray(SEAL_BYTES)).equals(saved.subarray(0, SEAL_BYTES)))
    return deserialize(saved.subarray(SEAL_BYTES));

  const translation = await translate();
  const [bytes, draft] = [serialize(translation), `${path}.${randomUUID()}`];
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, [sealOf(bytes), bytes]);
    await rename(draft, path);
  } catch {
    // It only saves time, so a full or read-only cache is no reason to stop.
    await rm(draft, { force: true }).catch(() => undefined);
  }
  return translation;
}
