import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

// Every version of onnxruntime's library has the same name, so a process can hold only one, and the second fails to
// load. The app may load its own after ours, so it is not enough to see what is loaded: we look at what is installed.

const NAME = 'onnxruntime-node';
const BINDING = /[\\/]bin[\\/]napi-v\d+[\\/].+onnxruntime_binding\.node$/;
/** Where pnpm, Bun and Yarn keep every package, in folders that start with its name. */
const STORES = ['.pnpm', '.bun', '.store'];
const OWN_FOLDER = dirname(fileURLToPath(import.meta.url));
const require = createRequire(import.meta.url);

let installed: string[] | undefined;

/** Whether this process has loaded, or could load, another version of onnxruntime-node than ours. */
export function hasOtherOnnxruntime(): boolean {
  const entry = realPath(process.argv[1]);
  // Our own command runs nobody else's code.
  if (entry?.startsWith(dirname(OWN_FOLDER) + sep)) return false;
  installed ??= copiesAround([OWN_FOLDER, entry, realPath('.')].filter((path) => path !== undefined));
  const loaded = Object.keys(require.cache).filter((path) => BINDING.test(path));
  const copies = [...installed, ...loaded.map((path) => path.replace(BINDING, ''))];
  return new Set(copies.map(versionIn).filter(Boolean)).size > 1;
}

/** The copies in every node_modules at or above these paths, however deeply nested. */
function copiesAround(paths: readonly string[]): string[] {
  const copies: string[] = [];
  const folders = new Set<string>();
  const lookUnder = (parent: string): void => {
    const folder = realPath(`${parent}${sep}node_modules`);
    if (folder) folders.add(folder);
  };
  for (const path of paths.flatMap(withParents)) lookUnder(path);
  // The set grows as it is walked.
  for (const folder of folders) {
    for (const each of packagesIn(folder)) {
      // By its files, since it may be installed under an alias.
      if (existsSync(`${each}${sep}dist${sep}binding.js`) && versionIn(each)) copies.push(each);
      lookUnder(each);
    }
  }
  return copies;
}

function packagesIn(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = folder + sep + name;
    if (name.startsWith('@')) return packagesIn(path);
    if (!STORES.includes(name)) return path;
    return namesIn(path).flatMap((stored) => (stored.startsWith(NAME) ? join(path, stored) : []));
  });
}

function withParents(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...withParents(dirname(path))];
}

function versionIn(folder: string): string | undefined {
  const manifest = ifReadable(() => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')));
  return manifest?.name === NAME ? manifest.version : undefined;
}

function namesIn(folder: string): string[] {
  return ifReadable(() => readdirSync(folder)) ?? [];
}

function realPath(path: string | undefined): string | undefined {
  // Most are missing, and a thrown error costs far more than a look.
  return path && existsSync(path) ? ifReadable(() => realpathSync.native(path)) : undefined;
}

function ifReadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
