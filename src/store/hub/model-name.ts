import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { CATALOGUE, type CatalogueEntry, type PinnedFile, STARTER } from '../catalogue.js';
import { isHybridFolder } from '../hybrid-folder.js';
import { packagesHolding } from '../package-choice.js';

/** A model on the Hub. A catalogue model also knows its package and its files. */
export interface HubModel {
  readonly name: string;
  readonly repo: string;
  readonly revision: string;
  readonly package?: string | undefined;
  readonly files?: readonly PinnedFile[];
}

const REPO_ID = /^\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/;

export function isCommit(revision: unknown): revision is string {
  return typeof revision === 'string' && /^[0-9a-f]{40}$/.test(revision);
}

/** Whether a path with forward slashes stays below its folder, on every system. */
export function isPlainPath(path: string): boolean {
  return path.split('/').every((part) => !/^[. ]*$|[\\:\p{Cc}\p{Cs}]/u.test(part));
}

export function parseModelName(name: string, givenPackage?: string): HubModel {
  const entry = CATALOGUE.find((each) => each.name === name.toLowerCase());
  if (entry) {
    if (givenPackage !== undefined) checkPackageOf(entry, givenPackage);
    return entry;
  }

  const [, repo = '', revision = 'main'] = /^([^@]*)(?:@(.*))?$/s.exec(name) ?? [];
  // The cache's folder names use "--" for the slash.
  if (!REPO_ID.test(repo) || /--|\.\./.test(repo) || !isPlainPath(revision)) throw unknownName(name);
  if (givenPackage !== undefined && !isPackageName(givenPackage)) {
    const message = `${quote(givenPackage)} is a path; with a Hub id, give --package the name of one of its packages`;
    throw new KevError('invalid_option', message);
  }
  const lowered = revision.toLowerCase();
  return { name, repo, revision: isCommit(lowered) ? lowered : revision, package: givenPackage };
}

/** Before any download. Kev 0.8B's packages are also named by their folders. */
function checkPackageOf({ name, files }: CatalogueEntry, given: string): void {
  const packages = packagesHolding(files.map(({ path }) => path));
  if (packages.some((path) => given === path || given === path.split('/')[0])) return;
  const message =
    packages.length === 1
      ? `${name} has only the package ${packages[0]}; leave --package out`
      : `${name} has no package ${quote(given)}; choose one of ${packages.join(', ')}`;
  throw new KevError('invalid_option', message);
}

/** A name at the repository's top, or in one of Kev 0.8B's folders. */
function isPackageName(path: string): boolean {
  const folders = path.split('/').slice(0, -1);
  return isPlainPath(path) && folders.length <= 1 && folders.every(isHybridFolder);
}

function unknownName(name: string): KevError {
  const names = [STARTER, ...CATALOGUE.map((entry) => entry.name)].join(', ');
  return new KevError(
    'model_not_found',
    `there is no model ${quote(name)}; use ${names} or a Hub id (owner/name[@revision]), or --model-dir for a folder`,
    { details: { model: name } },
  );
}
