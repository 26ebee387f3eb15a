import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { CATALOGUE, type PinnedFile } from '../catalogue.js';
import { defaultPackage, packagesAmong } from '../package-choice.js';
import { type HubModel, isPlainPath } from './model-name.js';

// Which of a repository's files make up a model that the catalogue does not list.

export type WantedFile = Pick<PinnedFile, 'path'> & Partial<PinnedFile>;

const SETTINGS = ['kev-serve.json', 'config/training_config.json', 'tokenizer/tokenizer_config.json'];
const TOKENIZER = 'tokenizer/tokenizer.json';
const IN_PACKAGE = ['Manifest.json', 'Data/com.apple.CoreML/model.mlmodel', 'Data/com.apple.CoreML/weights/weight.bin'];

/** What a snapshot must hold to count as downloaded. */
export function essentialFiles(packageName: string): WantedFile[] {
  return [TOKENIZER, ...IN_PACKAGE.map((path) => `${packageName}/${path}`)].map((path) => ({ path }));
}

/** Chooses among a commit's `paths`. The settings come first, so that a snapshot with the essentials has them too. */
export function chooseFiles(
  model: HubModel,
  commit: string,
  paths: readonly string[],
): { package: string; files: WantedFile[] } {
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

  const inPackage = paths.filter((path) => path.startsWith(`${chosen}/`) && !path.endsWith('/.DS_Store'));
  const escaping = inPackage.find((path) => !isPlainPath(path));
  if (escaping) {
    const message = `${model.name} lists ${quote(escaping)}, which could lead out of the cache; use another model`;
    throw new KevError('package_path_escape', message);
  }
  const pins = CATALOGUE.filter(({ repo, revision }) => repo === model.repo && revision === commit).flatMap(
    (entry) => entry.files,
  );
  const wanted = [...SETTINGS.filter((path) => paths.includes(path)), ...inPackage, TOKENIZER];
  return { package: chosen, files: wanted.map((path) => pins.find((pin) => pin.path === path) ?? { path }) };
}
