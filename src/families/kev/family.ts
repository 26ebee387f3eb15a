import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { packageFingerprint } from '../../store/fingerprint.js';
import {
  defaultModel,
  filesOfPackage,
  type ModelsIn,
  notAModelFolder,
  packagesAmong,
} from '../../store/model-layout.js';
import type { Family, FolderChoice } from '../family.js';

// Kev 0.5B and 0.6B, and any model like them: tokenizer/ beside packages that each answer one question a call.

const TOKENIZER = 'tokenizer/tokenizer.json';

const modelsIn: ModelsIn = (paths) =>
  packagesAmong(paths.map((path) => path.split('/')[0] as string)).map((name) => ({
    packages: [name],
    wanted: ['kev-serve.json', 'config/training_config.json', 'tokenizer/tokenizer_config.json', name, TOKENIZER],
    required: [...filesOfPackage(name), TOKENIZER],
  }));

export const kev: Family = {
  modelsIn,
  async read(choice) {
    const packagePath = choosePackage(choice);
    return {
      plainName: basename(packagePath, '.mlpackage'),
      packages: [packagePath],
      units: 'all',
      encoder: { script: new URL('./encoder.js', import.meta.url), options: choice.modelDir },
      fingerprint: (cacheRoot) => packageFingerprint({ packagePath }, cacheRoot),
      programs: async () => [{ packagePath }],
      open: async (backend, options) => (await import('./runner.js')).openRunner(packagePath, backend, options),
    };
  },
};

function choosePackage({ modelDir, paths, package: given, namedPackage }: FolderChoice): string {
  if (given !== undefined && namedPackage === undefined) {
    // A path is relative to the working folder. A bare name that is not found there is looked up in the model folder.
    return !existsSync(given) && !given.includes('/') && paths.includes(given) ? join(modelDir, given) : resolve(given);
  }
  const name = namedPackage ?? defaultModel(modelDir, modelsIn(paths))?.packages[0];
  if (name) return join(modelDir, name);
  throw notAModelFolder(modelDir, modelDir.endsWith('.mlpackage') ? 'is itself a package' : 'holds no .mlpackage');
}
