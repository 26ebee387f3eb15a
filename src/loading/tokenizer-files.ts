import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { unreadable } from '../core/errors.js';
import { readModelFile } from '../files/model-files.js';
import { bundledDir, STARTER_1 } from '../store/catalogue.js';
import type { ModelChoice } from '../store/hub/named-model.js';
import { listFolder } from '../store/model-layout.js';
import { locateModel } from './locate-model.js';

const ENCODING_FILE = /^(kev-serve|([\w-]*tokenizer\/)?tokenizer(_config)?)\.json$/;

/** The SHA-256 of each file that turns a model's text into tokens, by name. Its fingerprint leaves those out. */
export async function tokenizerFiles(choice: ModelChoice): Promise<Record<string, string>> {
  // These files come with the smallest download.
  const { modelDir } = await locateModel({ ...choice, forGraph: 'fast' });
  // The starter borrows this one's tokenizer, and embeds the states of taught questions beside any model.
  const folders = { '': modelDir, [`${STARTER_1}/`]: bundledDir(STARTER_1) };
  const digests: Record<string, string> = {};
  for (const [prefix, folder] of Object.entries(folders)) {
    for (const name of (await listFolder(folder).catch(() => [])).filter((path) => ENCODING_FILE.test(path)).sort()) {
      const path = join(folder, name);
      const bytes = await readModelFile(path, () => unreadable(path, 'it is not a file'));
      digests[prefix + name] = createHash('sha256').update(bytes).digest('hex');
    }
  }
  return digests;
}
