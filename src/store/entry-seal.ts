import { randomUUID } from 'node:crypto';
import { lstat, open, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const SEAL_FILE = 'entry.json';
const SEAL_VERSION = 1;

interface Seal {
  readonly version: number;
  readonly id: string;
  /** Size and modification time by relative path: they expose a lost, cut or rewritten file without reading it. */
  readonly files: Record<string, { readonly size: number; readonly mtimeMs: number }>;
}

/** Flushes a finished folder to disk and records what it holds. Returns an id that no other build shares. */
export async function seal(folder: string): Promise<string> {
  const files: Seal['files'] = {};
  for (const name of await readdir(folder, { recursive: true })) {
    const path = join(folder, name);
    if (!(await lstat(path)).isFile()) continue;
    await flush(path);
    const { size, mtimeMs } = await lstat(path);
    files[name] = { size, mtimeMs };
  }
  const record: Seal = { version: SEAL_VERSION, id: randomUUID(), files };
  await writeFile(join(folder, SEAL_FILE), JSON.stringify(record));
  return record.id;
}

/** The id of the folder's seal, unless the folder is missing, damaged or sealed in another format. */
export async function intactSealId(folder: string): Promise<string | undefined> {
  try {
    const record: Seal = JSON.parse(await readFile(join(folder, SEAL_FILE), 'utf8'));
    if (record.version !== SEAL_VERSION) return undefined;
    for (const [name, sealed] of Object.entries(record.files)) {
      const { size, mtimeMs } = await lstat(join(folder, name));
      if (size !== sealed.size || mtimeMs !== sealed.mtimeMs) return undefined;
    }
    return record.id;
  } catch {
    return undefined;
  }
}

/** Without this, a power cut can leave a file of the right size that holds zeros. */
async function flush(path: string): Promise<void> {
  // Windows flushes only a writable handle. Elsewhere the file may be read-only.
  const handle = await open(path, process.platform === 'win32' ? 'r+' : 'r');
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
