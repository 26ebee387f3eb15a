import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { KevError } from '../../core/errors.js';
import { packageFingerprint, pinnedFingerprint } from '../../store/fingerprint.js';
import { filesOfPackage, type ModelsIn, packagesAmong } from '../../store/model-layout.js';
import { choosePackages } from '../common/choose-packages.js';
import type { Family } from '../family.js';
import { rowBucketNamed } from './buckets.js';
import type { BucketPackage } from './programs.js';
import { readSettings } from './settings.js';

// Kev 0.8B, on Qwen3.5's mix of linear and full attention. Its layout is tokenizer.json, and a folder for each package
// with its config.json. One of those also has the embeddings.

const TOKENIZER = 'tokenizer.json';

/** The fused one first, then the shortest rows. */
function layoutOf(paths: readonly string[]): { packages: string[]; embeddings: string } {
  const steps = paths.map((path) => path.split('/') as [string, ...string[]]);
  const tokens = (name: string): number => rowBucketNamed(name)?.tokens ?? 0;
  const folders = [...new Set(steps.map(([folder]) => folder))]
    .filter((name) => name === 'fused' || tokens(name) > 0)
    .sort((a, b) => tokens(a) - tokens(b) || (a < b ? -1 : 1));
  const packages = folders.flatMap((folder) =>
    packagesAmong(steps.flatMap(([first, name]) => (first === folder && name) || [])).map(
      (name) => `${folder}/${name}`,
    ),
  );
  const embeddings = folders.map((folder) => `${folder}/embeddings.f16`).find((path) => paths.includes(path));
  return { packages, embeddings: embeddings ?? 'L512_K16/embeddings.f16' };
}

const configOf = (packagePath: string): string => `${dirname(packagePath)}/config.json`;

const modelsIn: ModelsIn = (paths) => {
  const { packages, embeddings } = layoutOf(paths);
  const [first, ...rest] = packages;
  if (!first) return [];
  const others = [...packages.map(configOf), embeddings, TOKENIZER];
  return [
    {
      packages: [first, ...rest],
      isOnlyModel: true,
      isEachPackageEnough: true,
      wanted: ['kev-serve.json', 'config/training_config.json', ...packages, ...others],
      required: [...packages.flatMap(filesOfPackage), ...others],
    },
  ];
};

export const kev08b: Family = {
  modelsIn,
  async read({ modelDir, paths, package: given, absent }) {
    const layout = layoutOf(paths);
    const found = layout.packages.map((name) => ({
      name,
      path: join(modelDir, name),
      row: rowBucketNamed(dirname(name)),
    }));
    const chosen = choose(found, modelDir, given);
    const packages = chosen.filter(({ name }) => !absent?.has(name));
    // A package that was not chosen may state a setting that the chosen one leaves out.
    const configured = found.filter((each) => chosen.includes(each) || existsSync(configOf(each.path)));
    const settings = await readSettings(configured.map(({ path }) => resolve(configOf(path))));
    const embeddingsPath = join(modelDir, layout.embeddings);
    return {
      plainName: basename(modelDir),
      packages: packages.map(({ path }) => path) as [string, ...string[]],
      units: 'cpu-gpu',
      encoder: { script: new URL('./encoder.js', import.meta.url), options: { modelDir, settings } },
      async fingerprint(cacheRoot) {
        const hash = createHash('sha256').update(JSON.stringify(settings));
        // A package that is not downloaded counts too, so that users' files open however much of the model is here.
        for (const name of [...chosen.map((each) => each.name), layout.embeddings]) {
          const [pins, packagePath] = [absent?.get(name), join(modelDir, name)];
          hash.update(pins ? pinnedFingerprint(name, pins) : await packageFingerprint({ packagePath }, cacheRoot));
        }
        return hash.digest('hex');
      },
      programs: async () => (await import('./programs.js')).readPrograms(packages, settings),
      open: async (backend, options) =>
        (await import('./open.js')).openRunner({ packages, embeddingsPath, settings }, backend, options),
    };
  },
};

function choose<Found extends BucketPackage>(
  found: Found[],
  modelDir: string,
  given: string | undefined,
): readonly Found[] {
  const chosen = choosePackages(found, modelDir, given);
  if (new Set(chosen.map(({ path }) => dirname(path))).size === chosen.length) return chosen;
  const packages = found.map(({ path }) => relative(modelDir, path));
  const message = `${modelDir} holds several packages in one folder (${packages.join(', ')}); remove one, or choose with --package`;
  throw new KevError('model_ambiguous', message, { details: { path: modelDir, packages } });
}
