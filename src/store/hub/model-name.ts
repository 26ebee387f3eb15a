import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { BUNDLED, CATALOGUE, type CatalogueEntry, EMBEDDERS, type PinnedFile } from '../catalogue.js';
import { type ModelsIn, namesPackage } from '../model-layout.js';

/** A model on the Hub. A catalogue model also knows its package and its files. */
export interface HubModel {
  readonly name: string;
  readonly repo: string;
  readonly revision: string;
  readonly package?: string | undefined;
  readonly files?: readonly PinnedFile[];
  readonly approximatePortableMemory?: number;
}

const REPO_ID = /^\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/;

export function isCommit(revision: unknown): revision is string {
  return typeof revision === 'string' && /^[0-9a-f]{40}$/.test(revision);
}

/** Whether a path with forward slashes stays below its folder, on every system. */
export function isPlainPath(path: string): boolean {
  return path.split('/').every((part) => !/^[. ]*$|[\\:\p{Cc}\p{Cs}]/u.test(part));
}

export function parseModelName(name: string, modelsIn: ModelsIn, givenPackage?: string): HubModel {
  const entry = CATALOGUE.find((each) => each.name === name.toLowerCase());
  if (entry) {
    if (givenPackage !== undefined) checkPackageOf(entry, givenPackage, modelsIn);
    return entry;
  }

  const model = parseHubId(name);
  if (!model) throw unknownName(name);
  if (givenPackage !== undefined && !isPackageName(givenPackage, modelsIn)) {
    const message = `${quote(givenPackage)} is a path; with a Hub id, give --package the name of one of its packages`;
    throw new KevError('invalid_option', message);
  }
  return { ...model, package: givenPackage };
}

/** Reads `owner/name[@revision]`. */
export function parseHubId(name: string): HubModel | undefined {
  const [, repo = '', revision = 'main'] = /^([^@]*)(?:@(.*))?$/s.exec(name) ?? [];
  // The cache's folder names use "--" for the slash.
  if (!REPO_ID.test(repo) || /--|\.\./.test(repo) || !isPlainPath(revision)) return undefined;
  const lowered = revision.toLowerCase();
  return { name, repo, revision: isCommit(lowered) ? lowered : revision };
}

/** Before any download. */
function checkPackageOf({ name, files }: CatalogueEntry, given: string, modelsIn: ModelsIn): void {
  const packages = modelsIn(files.map(({ path }) => path)).flatMap((model) => model.packages);
  if (namesPackage(given, packages)) return;
  const message =
    packages.length === 1
      ? `${name} has only the package ${packages[0]}; leave --package out`
      : `${name} has no package ${quote(given)}; choose one of ${packages.join(', ')}`;
  throw new KevError('invalid_option', message);
}

/** A name at the repository's top, or where some layout keeps a package. */
function isPackageName(path: string, modelsIn: ModelsIn): boolean {
  return isPlainPath(path) && (!path.includes('/') || modelsIn([path]).some(({ packages }) => packages.includes(path)));
}

function unknownName(name: string): KevError {
  const names = [
    ...BUNDLED.keys(),
    ...[...EMBEDDERS.filter(({ files }) => files), ...CATALOGUE].map((entry) => entry.name),
  ].join(', ');
  return new KevError(
    'model_not_found',
    `there is no model ${quote(name)}; use ${names} or a Hub id (owner/name[@revision]), or --model-dir for a folder`,
    { details: { model: name } },
  );
}
