import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isCommit } from './model-name.js';
import { hubCacheDir } from './settings.js';

const REPO_PREFIX = 'models--';

/** The id of the repository that a folder in the Hub cache belongs to, if any. */
export function repoOfFolder(name: string): string | undefined {
  return name.startsWith(REPO_PREFIX) ? name.slice(REPO_PREFIX.length).replace('--', '/') : undefined;
}

/** Where one repository's files lie in the standard Hub cache. */
export class RepoCache {
  readonly root = hubCacheDir();
  readonly folder: string;
  readonly #name: string;

  constructor(readonly repo: string) {
    this.#name = REPO_PREFIX + repo.replace('/', '--');
    this.folder = join(this.root, this.#name);
  }

  snapshot(commit: string): string {
    return join(this.folder, 'snapshots', commit);
  }

  ref(revision: string): string {
    return join(this.folder, 'refs', revision);
  }

  blob(etag: string): string {
    return join(this.folder, 'blobs', etag);
  }

  // Python guards its own .incomplete and .lock files with flock, which Node lacks. Ours are apart, so neither disturbs the other.
  partial(etag: string): string {
    return this.blob(`${etag}.kev-serve.incomplete`);
  }

  lock(etag: string): string {
    return join(this.root, '.locks', this.#name, `${etag}.kev-serve.lock`);
  }

  /** Outside the snapshot, which holds only the repository's files. Python passes over this folder. */
  pins(commit: string): string {
    return join(this.folder, '.kev-serve', `${commit}.json`);
  }

  /** The commit that `revision` stood for when it was last downloaded. */
  async commitOf(revision: string): Promise<string | undefined> {
    const commit = isCommit(revision) ? revision : (await readFile(this.ref(revision), 'utf8').catch(() => '')).trim();
    return isCommit(commit) ? commit : undefined;
  }
}
