import { join } from 'node:path';
import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { CATALOGUE, type PinnedFile } from '../catalogue.js';
import { namesIn } from '../disk-usage.js';
import { EMBEDDINGS, hybridFoldersAmong } from '../hybrid-folder.js';
import { defaultPackage, packagesAmong, packagesHolding } from '../package-choice.js';
import { type HubModel, isPlainPath } from './model-name.js';

// Which of a repository's files make up a model that the catalogue does not list.

export type WantedFile = Pick<PinnedFile, 'path'> & Partial<PinnedFile>;

interface Chosen {
  readonly package: string;
  readonly files: WantedFile[];
}

const SETTINGS = ['kev-serve.json', 'config/training_config.json', 'tokenizer/tokenizer_config.json'];
const TOKENIZER = 'tokenizer/tokenizer.json';
const HYBRID_TOKENIZER = 'tokenizer.json';
const IN_PACKAGE = ['Manifest.json', 'Data/com.apple.CoreML/model.mlmodel', 'Data/com.apple.CoreML/weights/weight.bin'];

/** What a snapshot must hold to count as downloaded. */
export function essentialFiles(packageName: string): WantedFile[] {
  return [TOKENIZER, ...IN_PACKAGE.map((path) => `${packageName}/${path}`)].map((path) => ({ path }));
}

/** The same for a snapshot in Kev 0.8B's layout, with its first package. Undefined for any other. */
export async function essentialHybridFiles(snapshot: string): Promise<Chosen | undefined> {
  const packages: string[] = [];
  const paths = [HYBRID_TOKENIZER];
  for (const folder of hybridFoldersAmong(await namesIn(snapshot))) {
    const names = await namesIn(join(snapshot, folder));
    if (names.includes(EMBEDDINGS)) paths.push(`${folder}/${EMBEDDINGS}`);
    for (const name of packagesAmong(names)) {
      packages.push(`${folder}/${name}`);
      paths.push(`${folder}/config.json`, ...IN_PACKAGE.map((path) => `${folder}/${name}/${path}`));
    }
  }
  const [first] = packages;
  const hasEmbeddings = paths.some((path) => path.endsWith(EMBEDDINGS));
  return first && hasEmbeddings ? { package: first, files: paths.map((path) => ({ path })) } : undefined;
}

/** Chooses among a commit's `paths`. The settings come first, so that a snapshot with the essentials has them too. */
export function chooseFiles(model: HubModel, commit: string, paths: readonly string[]): Chosen {
  const { package: chosen, paths: modelPaths } = hybridPaths(paths) ?? onePackagePaths(model, paths);
  const wanted = [...SETTINGS.filter((path) => paths.includes(path)), ...modelPaths].filter(
    (path) => !path.endsWith('/.DS_Store'),
  );
  const escaping = wanted.find((path) => !isPlainPath(path));
  if (escaping) {
    const message = `${model.name} lists ${quote(escaping)}, which could lead out of the cache; use another model`;
    throw new KevError('package_path_escape', message);
  }
  const pins = CATALOGUE.filter(({ repo, revision }) => repo === model.repo && revision === commit).flatMap(
    (entry) => entry.files,
  );
  return { package: chosen, files: wanted.map((path) => pins.find((pin) => pin.path === path) ?? { path }) };
}

/** The tokenizer comes last, so that a snapshot which has it is whole. */
interface ModelPaths {
  readonly package: string;
  readonly paths: readonly string[];
}

function hybridPaths(paths: readonly string[]): ModelPaths | undefined {
  const isNeeded = (name = ''): boolean => [EMBEDDINGS, 'config.json', ...packagesAmong([name])].includes(name);
  const inFolders = hybridFoldersAmong(paths.map((path) => path.split('/')[0] as string)).flatMap((folder) =>
    paths.filter((path) => path.startsWith(`${folder}/`) && isNeeded(path.split('/')[1])),
  );
  const [first] = packagesHolding(inFolders);
  if (!first || !paths.includes(HYBRID_TOKENIZER)) return undefined;
  return { package: first, paths: [...inFolders, HYBRID_TOKENIZER] };
}

function onePackagePaths(model: HubModel, paths: readonly string[]): ModelPaths {
  const packages = packagesAmong(paths.map((path) => path.split('/')[0] as string));
  if (packages.length === 0 || !paths.includes(TOKENIZER)) {
    const missing = packages.length === 0 ? '.mlpackage at its top level' : TOKENIZER;
    const message = `${model.name} has no ${missing}, so it is no Core ML Kev model; see "kev-serve models" for some`;
    throw new KevError('model_unsupported', message, { details: { model: model.name } });
  }
  const chosen = model.package ?? (defaultPackage(model.name, packages) as string);
  if (!packages.includes(chosen)) {
    const message = `${model.name} has no package ${quote(chosen)}; choose one of ${packages.join(', ')}`;
    throw new KevError('model_not_found', message, { details: { model: model.name, packages } });
  }
  return { package: chosen, paths: [...paths.filter((path) => path.startsWith(`${chosen}/`)), TOKENIZER] };
}
