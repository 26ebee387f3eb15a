import { lstat, readdir, readlink, realpath, stat } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { KevError, systemCodeOf } from '../core/errors.js';
import { explainReadError } from './store-errors.js';

/** From this size on, a file is worth the care of not copying it and not hashing it twice. */
export const LARGE_FILE_BYTES = 2 ** 20;

export const WEIGHT_FILE = 'Data/com.apple.CoreML/weights/weight.bin';

export interface PackageSource {
  readonly packagePath: string;
  /** For a package that has no weight file of its own: another's. */
  readonly weightsPath?: string | undefined;
}

export interface PackageFile {
  /** Relative to the package, with forward slashes. */
  readonly name: string;
  readonly realPath: string;
  readonly size: number;
}

export interface PackageTree {
  /** Relative names, parents first. The package itself is `.`. */
  readonly folders: string[];
  /** In an order that depends only on the names. */
  readonly files: PackageFile[];
  /** Whether the package is a symbolic link, contains one or borrows its weights. */
  hasLinks: boolean;
}

/** Lists a package as it reads with every link followed. */
export async function listPackage({ packagePath, weightsPath }: PackageSource): Promise<PackageTree> {
  const tree: PackageTree = { folders: [], files: [], hasLinks: false };

  async function visit(path: string, name: string, ancestors: readonly string[]): Promise<void> {
    try {
      const isLink = (await lstat(path)).isSymbolicLink();
      tree.hasLinks ||= isLink;
      const realPath = isLink ? await followLink(path) : await realpath(path);
      const stats = await stat(realPath);
      if (stats.isFile()) {
        tree.files.push({ name, realPath, size: stats.size });
        return;
      }
      if (!stats.isDirectory()) throw notAFile(path);
      if (ancestors.includes(realPath)) throw linkLoop(path);
      tree.folders.push(name);
      // Finder drops a .DS_Store into any folder that it shows, which must not make it another package.
      const children = (await readdir(path)).filter((child) => child !== '.DS_Store').sort();
      for (const child of children) await visit(join(path, child), posix.join(name, child), [...ancestors, realPath]);
    } catch (error) {
      throw explainReadError(error, path);
    }
  }

  await visit(resolve(packagePath), '.', []);
  if (weightsPath !== undefined) {
    tree.folders.push(posix.dirname(WEIGHT_FILE));
    await visit(weightsPath, WEIGHT_FILE, []);
    tree.hasLinks = true;
  }
  return tree;
}

async function followLink(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const code = systemCodeOf(error);
    if (code === 'ELOOP') throw linkLoop(path);
    if (code !== 'ENOENT' && code !== 'ENOTDIR') throw error;
    const target = await readlink(path);
    throw new KevError(
      'dangling_link',
      `${path} is a link to ${target}, which does not exist; download the model again, or copy it with its links followed (cp -RL)`,
      { details: { path, target }, cause: error },
    );
  }
}

function linkLoop(path: string): KevError {
  return new KevError('dangling_link', `${path} is a link that leads round in a loop; download the model again`, {
    details: { path },
  });
}

function notAFile(path: string): KevError {
  return new KevError('package_corrupt', `${path} is neither a file nor a folder; remove it from the package`, {
    details: { path },
  });
}
