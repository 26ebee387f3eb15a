import { createHash } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { access, lstat, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasExited } from '../files/lock.js';
import { cacheDir } from './cache-dir.js';
import { removeEntry } from './cache-entry.js';
import { bytesUnder, namesIn } from './disk-usage.js';
import { explainWriteError } from './store-errors.js';

// KEV_CACHE_DIR may be a folder with other things in it, so ours are known by place, name and form, all three.

interface Kind {
  readonly kind: string;
  readonly folder: string;
  /** The names of its sealed folders. */
  readonly entries?: RegExp;
  /** The names of its loose files. */
  readonly files?: RegExp;
}

const KINDS: readonly Kind[] = [
  { kind: 'compiled', folder: 'coreml/v1', entries: /^[0-9a-f]{32}-\w+$/ },
  { kind: 'addon', folder: 'addon/v1', entries: /^[0-9a-f]{16}-\w+$/, files: /^failed-build\.log$/ },
  { kind: 'encoders', folder: 'encoders/v1', entries: /^[0-9a-f]{64}$/ },
  { kind: 'int8', folder: 'int8/v1', entries: /^[0-9a-f]{64}(-\w+){0,2}$/ },
  { kind: 'verdicts', folder: 'verdicts/v1', entries: /^[0-9a-f]{64}(-\w+){1,2}$/, files: /^[0-9a-f]{64}\.[\w-]+$/ },
  { kind: 'translations', folder: 'translations/v1', files: /^[0-9a-f]{64}(\.[0-9a-f-]{36})?$/ },
  { kind: 'fingerprints', folder: 'fingerprints/v1', files: /^[0-9a-f]{64}\.json(\.[0-9a-f-]{36})?$/ },
];
/** Staged packages and other work that a killed process left behind. */
const UNFINISHED = 'unfinished';
const WORK_FOLDER = /^\.work-([0-9a-f]{8}-\d+-[0-9a-f]{8})$/;
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

interface Item {
  readonly kind: string;
  readonly path: string;
  readonly isFolder: boolean;
  readonly bytes: number;
}

export interface CacheSummary {
  readonly path: string;
  readonly writable: boolean;
  readonly bytes: number;
  readonly kinds: readonly { readonly kind: string; readonly count: number; readonly bytes: number }[];
}

/** Where the package that is built from a publisher's weights goes. */
export function builtEncoderDir(root: string, repo: string, commit: string): string {
  return join(root, 'encoders', 'v1', createHash('sha256').update(`${repo}@${commit}`).digest('hex'));
}

export async function builtEncoderDirs(root = cacheDir()): Promise<string[]> {
  return (await findItems(root)).flatMap(({ kind, path }) => (kind === 'encoders' ? path : []));
}

export async function describeCache(root = cacheDir()): Promise<CacheSummary> {
  return summarize(root, await findItems(root));
}

/** Removes what we derived, except work that is still under way. Returns what it removed. */
export async function clearCache(root = cacheDir()): Promise<CacheSummary> {
  const items = await findItems(root);
  for (const { path, isFolder } of items) {
    await (isFolder ? removeEntry(path) : rm(path, { force: true })).catch((error) => {
      throw explainWriteError(error, dirname(path));
    });
  }
  return summarize(root, items);
}

async function findItems(root: string): Promise<Item[]> {
  const items: Item[] = [];
  for (const place of KINDS) {
    for (const name of await namesIn(join(root, place.folder))) {
      const path = join(root, place.folder, name);
      const stats = await lstat(path).catch(() => undefined);
      const isFolder = stats?.isDirectory() ?? false;
      const isEntry = isFolder && place.entries?.test(name) && existsSync(join(path, 'entry.json'));
      const isLoose = stats?.isFile() && place.files?.test(name);
      const isLeftOver = stats && isFolder && isAbandonedWork(name, stats.mtimeMs);
      if (!isEntry && !isLoose && !isLeftOver) continue;
      items.push({ kind: isLeftOver ? UNFINISHED : place.kind, path, isFolder, bytes: await bytesUnder(path) });
    }
  }
  return items;
}

function isAbandonedWork(name: string, modifiedMs: number): boolean {
  const tag = WORK_FOLDER.exec(name)?.[1];
  return tag !== undefined && (hasExited(tag) || Date.now() - modifiedMs > ABANDONED_AFTER_MS);
}

async function summarize(path: string, items: readonly Item[]): Promise<CacheSummary> {
  const total = (some: readonly Item[]): number => some.reduce((sum, item) => sum + item.bytes, 0);
  const kinds = [...KINDS.map(({ kind }) => kind), UNFINISHED].map((kind) => {
    const ofKind = items.filter((item) => item.kind === kind);
    return { kind, count: ofKind.length, bytes: total(ofKind) };
  });
  return { path, writable: await isWritable(path), bytes: total(items), kinds };
}

/** Whether the folder can be written to, or created. */
export async function isWritable(folder: string): Promise<boolean> {
  const stats = await stat(folder).catch(() => undefined);
  if (!stats) return folder !== dirname(folder) && isWritable(dirname(folder));
  return access(folder, constants.W_OK).then(
    () => stats.isDirectory(),
    () => false,
  );
}
