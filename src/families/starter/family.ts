import { createHash } from 'node:crypto';
import { basename, join } from 'node:path';
import { KevError } from '../../core/errors.js';
import { bundledDir, STARTER, STARTER_1 } from '../../store/catalogue.js';
import { packageFingerprint } from '../../store/fingerprint.js';
import { filesOfPackage } from '../../store/model-layout.js';
import { WEIGHT_FILE } from '../../store/package-tree.js';
import type { Family } from '../family.js';

// The starter: a topic network that encodes each text alone, and a reader that takes an excerpt and a question together.
// models/starter/README.md explains it, and tools/starter/reference.py is the same in Python.

const [TOPICS, READER] = ['topics.mlpackage', 'reader.mlpackage'];
const [HOST_WEIGHTS, READER_TOKENIZER] = ['host.safetensors', 'reader-tokenizer'];

export const starter: Family = {
  modelsIn(paths) {
    if (![TOPICS, READER].every((name) => paths.some((path) => path.split('/')[0] === name))) return [];
    const wanted = ['kev-serve.json', TOPICS, READER, READER_TOKENIZER, HOST_WEIGHTS];
    const required = [...filesOfPackage(READER), `${READER_TOKENIZER}/tokenizer.json`, HOST_WEIGHTS];
    return [{ packages: [TOPICS, READER], isOnlyModel: true, wanted, required }];
  },
  async read({ modelDir, package: given }) {
    if (given !== undefined)
      throw new KevError('invalid_option', 'the starter needs both of its packages; leave --package out');
    // The topic network is starter-1's, so it takes that model's weights and tokenizer instead of shipping them twice.
    const lender = bundledDir(STARTER_1);
    const weightsPath = join(lender, 'starter_w8_L256_options32.mlpackage', WEIGHT_FILE);
    const isBundled = modelDir === bundledDir(STARTER);
    const kind = { isEncoder: isBundled, prefersInt8: isBundled };
    const topics = { packagePath: join(modelDir, TOPICS), weightsPath, ...kind };
    const reader = { packagePath: join(modelDir, READER), ...kind };
    const hostWeights = join(modelDir, HOST_WEIGHTS);
    const tokenizers = { topics: join(lender, 'tokenizer'), reader: join(modelDir, READER_TOKENIZER) };
    return {
      plainName: basename(modelDir),
      packages: [topics.packagePath, reader.packagePath],
      units: 'all',
      encoder: { script: new URL('./encoder.js', import.meta.url), options: { modelDir, tokenizers } },
      async fingerprint(cacheRoot) {
        const hash = createHash('sha256');
        for (const path of [topics.packagePath, weightsPath, reader.packagePath, hostWeights]) {
          hash.update(await packageFingerprint({ packagePath: path }, cacheRoot));
        }
        return hash.digest('hex');
      },
      programs: async () => [topics, reader],
      open: async (backend, options) =>
        (await import('./runner.js')).openRunner({ topics, reader, hostWeights }, backend, options),
    };
  },
};
