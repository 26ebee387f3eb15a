import { join } from 'node:path';
import { bundledDir, MINILM, STARTER, STARTER_1, STARTER_1_FINGERPRINT } from '../../store/catalogue.js';
import { WEIGHT_FILE } from '../../store/package-tree.js';
import type { Network } from '../pooled-embedder.js';

/** all-MiniLM-L6-v2, which is the frozen branch of the starter's topic network. Version 1 taught files depend on it. */
export function minilmNetwork(): Network {
  const weightsPath = join(bundledDir(STARTER_1), 'starter_w8_L256_options32.mlpackage', WEIGHT_FILE);
  return {
    id: MINILM,
    revision: STARTER_1_FINGERPRINT,
    program: { packagePath: join(bundledDir(STARTER), 'topics.mlpackage'), weightsPath },
    inputs: { script: new URL('./inputs.js', import.meta.url), options: join(bundledDir(STARTER_1), 'tokenizer') },
    width: 384,
    outputs: { frozen: 'mean' },
  };
}
