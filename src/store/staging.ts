import { constants, copyFile, link, mkdir } from 'node:fs/promises';
import { extname, join, resolve } from 'node:path';
import { throwIfAborted } from '../core/abort.js';
import { LARGE_FILE_BYTES, listPackage, type PackageFile, type PackageSource } from './package-tree.js';

export interface StagingOptions {
  readonly signal?: AbortSignal;
  /** Called only when the package cannot be used in place. */
  readonly onStaging?: () => void;
}

/**
 * Returns a path at which the package consists of real files: its own, or a new one inside `scratch`.
 * Core ML's compiler copies a link as a link, and a Hub snapshot's relative links then dangle.
 */
export async function stagePackage(
  given: PackageSource,
  scratch: string,
  { signal, onStaging }: StagingOptions = {},
): Promise<string> {
  const source = resolve(given.packagePath);
  const tree = await listPackage(given);
  // Core ML tells a package from other formats by its extension.
  if (!tree.hasLinks && extname(source) === '.mlpackage') return source;

  onStaging?.();
  const staged = join(scratch, 'model.mlpackage');
  for (const folder of tree.folders) await mkdir(join(staged, folder));
  for (const file of tree.files) {
    throwIfAborted(signal);
    await materialize(file, join(staged, file.name));
  }
  return staged;
}

async function materialize({ realPath, size }: PackageFile, target: string): Promise<void> {
  // A private copy of the manifest costs nothing, and no rewrite of it can then reach the Hub's blob.
  if (size < LARGE_FILE_BYTES) return copyFile(realPath, target);
  // Node cannot clone on macOS, so there it is a link. Both fail in many ways; only the copy's error matters.
  return copyFile(realPath, target, constants.COPYFILE_FICLONE_FORCE)
    .catch(() => link(realPath, target))
    .catch(() => copyFile(realPath, target));
}
