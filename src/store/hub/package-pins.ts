import { readFile } from 'node:fs/promises';
import { systemCodeOf } from '../../core/errors.js';
import type { PinnedFile } from '../catalogue.js';
import type { RepoCache } from './layout.js';

// A snapshot does not say what it lacks. So when a Hub id's packages are left out, the SHA-256 of their files are kept
// beside it, as the catalogue keeps them for its names. They give the whole model's fingerprint, offline too.

const VERSION = 1;

export function pinsJson(files: readonly PinnedFile[]): string {
  return `${JSON.stringify({ version: VERSION, files: files.map(({ path, sha256 }) => ({ path, sha256 })) })}\n`;
}

/** Empty if nothing was left out. Undefined if the record is damaged, which hides what the snapshot lacks. */
export async function readPins(cache: RepoCache, commit: string): Promise<PinnedFile[] | undefined> {
  try {
    const { version, files } = JSON.parse(await readFile(cache.pins(commit), 'utf8'));
    const isPin = ({ path, sha256 }: PinnedFile): boolean => typeof path === 'string' && /^[0-9a-f]{64}$/.test(sha256);
    return version === VERSION && files.every(isPin) ? files : undefined;
  } catch (error) {
    return systemCodeOf(error) === 'ENOENT' ? [] : undefined;
  }
}
