import { type FileHandle, open, readlink, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type ErrorCode, KevError, messageOf, systemCodeOf } from '../core/errors.js';

// Opens the files of a model, and names the usual ways in which a download leaves them unusable.

const LFS_POINTER = Buffer.from('version https://git-lfs');

/** The caller closes the handle. `missing` makes the error for a file that is simply not there. */
export async function openModelFile(path: string, missing: () => KevError): Promise<FileHandle> {
  let file: FileHandle | undefined;
  try {
    if (!(await stat(path)).isFile()) throw missing();
    file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(LFS_POINTER.length), 0, LFS_POINTER.length, 0);
    if (buffer.equals(LFS_POINTER)) throw lfsPointer(path);
    return file;
  } catch (error) {
    await file?.close();
    throw await explain(error, path, missing);
  }
}

export async function readModelFile(path: string, missing: () => KevError): Promise<Buffer> {
  const file = await openModelFile(path, missing);
  try {
    return await file.readFile();
  } catch (error) {
    throw await explain(error, path, missing);
  } finally {
    await file.close();
  }
}

export async function readJsonFile(path: string, missingCode: ErrorCode, invalidCode: ErrorCode): Promise<unknown> {
  const options = { details: { path } };
  const bytes = await readModelFile(
    path,
    () => new KevError(missingCode, `${path} is missing; download the whole model folder`, options),
  );
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new KevError(invalidCode, `${path} is cut or is not JSON; correct it, or download it again`, options);
  }
}

/** Turns a failure to reach `path` into the error that names its cause. */
export async function explain(error: unknown, path: string, missing: () => KevError): Promise<KevError> {
  if (error instanceof KevError) return error;
  if (['ENOENT', 'ENOTDIR', 'ELOOP'].includes(systemCodeOf(error) ?? ''))
    return (await danglingLinkIn(path)) ?? missing();
  return new KevError('file_unreadable', `cannot read ${path} (${messageOf(error)}); check its permissions`, {
    details: { path },
    cause: error,
  });
}

async function danglingLinkIn(path: string): Promise<KevError | undefined> {
  for (let step = path; step !== dirname(step); step = dirname(step)) {
    if (await stat(step).catch(() => undefined)) return undefined;
    const target = await readlink(step).catch(() => undefined);
    if (target === undefined) continue;
    return new KevError(
      'dangling_link',
      `${step} is a link to ${target}, which leads nowhere; download the model again`,
      {
        details: { path: step },
      },
    );
  }
  return undefined;
}

function lfsPointer(path: string): KevError {
  const message = `${path} is a Git LFS pointer, not the file itself; install Git LFS and run "git lfs pull" in that clone`;
  return new KevError('lfs_pointer', message, { details: { path } });
}
