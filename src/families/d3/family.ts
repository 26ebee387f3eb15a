import { createHash } from 'node:crypto';
import { basename, join, posix } from 'node:path';
import { KevError } from '../../core/errors.js';
import { packageFingerprint } from '../../store/fingerprint.js';
import { filesOfPackage, type ModelFiles, type ModelsIn, packagesAmong } from '../../store/model-layout.js';
import { choosePackages } from '../common/choose-packages.js';
import type { Family } from '../family.js';
import type { EncoderOptions } from './encoder.js';
import { CONFIG, PORTABLE_MEMORY_PER_BYTE, readConfig } from './settings.js';

// d3, a chat model on Qwen3.5 that answers with an option's code. Its layout is a package for each length of row, beside
// the files below. The published repository has such a folder for each size. Files for images are passed over.

const [EMBEDDINGS, READOUT] = ['embeddings.f16', 'readout.f32'];
const BESIDE_PACKAGES = [CONFIG, EMBEDDINGS, READOUT, 'tokenizer.json'];
const IN_TEXT_PACKAGE = /^(?:([^/]+)\/)?d3_E([1-9]\d*)\.mlpackage(?:\/|$)/;

const packageFor = (tokens: number): string => `d3_E${tokens}.mlpackage`;

const modelsIn: ModelsIn = (paths) => {
  const buckets = new Map<string, Set<number>>();
  for (const path of paths) {
    const [, folder = '', tokens] = IN_TEXT_PACKAGE.exec(path) ?? [];
    if (tokens) buckets.set(folder, (buckets.get(folder) ?? new Set<number>()).add(Number(tokens)));
  }
  // A folder with packages of its own is a model, whatever lies below it.
  const hasOwn = packagesAmong(paths.map((path) => path.split('/')[0] as string)).length > 0;
  return [...buckets]
    .filter(([folder]) => !hasOwn || folder === '')
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([folder, tokens]) => modelIn(folder, tokens));
};

function modelIn(folder: string, buckets: Iterable<number>): ModelFiles {
  const inFolder = (name: string): string => posix.join(folder, name);
  const packages = [...buckets].sort((a, b) => a - b).map((tokens) => inFolder(packageFor(tokens)));
  const others = BESIDE_PACKAGES.map(inFolder);
  return {
    packages: packages as [string, ...string[]],
    ...(folder ? { folder } : { isOnlyModel: true }),
    portableMemoryPerByte: PORTABLE_MEMORY_PER_BYTE,
    wanted: [inFolder('kev-serve.json'), ...packages, ...others],
    required: [...packages.flatMap(filesOfPackage), ...others],
  };
}

export const d3: Family = {
  modelsIn,
  async read({ modelDir, paths, package: given }) {
    const { name, buckets, settings } = await readConfig(join(modelDir, CONFIG));
    const listed = buckets.map((tokens) => ({ path: join(modelDir, packageFor(tokens)), tokens }));
    const packages = choosePackages(listed, modelDir, given);
    const missing = packages.find(({ path }) => !paths.includes(basename(path)))?.path;
    if (missing) {
      const message = `${missing} is missing, though text_buckets in ${CONFIG} lists it; download the whole model folder`;
      throw new KevError('model_not_found', message, { details: { path: missing } });
    }
    const [embeddingsPath, readoutPath] = [join(modelDir, EMBEDDINGS), join(modelDir, READOUT)];
    const packagePaths = packages.map(({ path }) => path) as [string, ...string[]];
    const plainName = name ?? basename(modelDir);
    const files = { name: plainName, packages, embeddingsPath, readoutPath, settings };
    const options: EncoderOptions = { modelDir, settings };
    return {
      plainName,
      packages: packagePaths,
      units: 'cpu-gpu',
      encoder: { script: new URL('./encoder.js', import.meta.url), options },
      async fingerprint(cacheRoot) {
        const hash = createHash('sha256').update(JSON.stringify(settings));
        for (const packagePath of [...packagePaths, embeddingsPath, readoutPath]) {
          hash.update(await packageFingerprint({ packagePath }, cacheRoot));
        }
        return hash.digest('hex');
      },
      programs: async () => packagePaths.map((packagePath) => ({ packagePath })),
      open: async (backend, backendOptions) => (await import('./open.js')).openRunner(files, backend, backendOptions),
    };
  },
};
