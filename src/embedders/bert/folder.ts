import { join } from 'node:path';
import { z } from 'zod';
import { KevError } from '../../core/errors.js';
import { readJsonFile } from '../../files/model-files.js';
import { bundledDir, DEFAULT_EMBEDDER } from '../../store/catalogue.js';
import type { Network } from '../pooled-embedder.js';
import { FILES } from './layout.js';

const count = z.int().nonnegative();
const SETTINGS = z.object({
  version: z.literal(1),
  repo: z.string(),
  commit: z.string(),
  width: count,
  /** The most tokens that the model reads at once, with its delimiters. */
  pieceTokens: count.min(8),
  pooling: z.enum(['mean', 'cls', 'max']),
  /** Goes before every text. */
  prompt: z.string(),
  poolsPrompt: z.boolean(),
  lowersCase: z.boolean(),
  /** The tokens that open and close a piece. */
  delimiters: z.tuple([count, count]),
  isUnigram: z.boolean(),
  epsilon: z.number(),
});

export type Settings = z.infer<typeof SETTINGS>;

export async function readSettings(folder: string): Promise<Settings> {
  const path = join(folder, FILES.settings);
  const { data } = SETTINGS.safeParse(await readJsonFile(path, 'model_config_invalid', 'model_config_invalid'));
  if (data) return data;
  const message = `${path} is damaged, or is for another version of kev-serve; restore that file`;
  throw new KevError('model_config_invalid', message, { details: { path } });
}

const SMALL_WIDTH = 384;

export interface BertFolder {
  readonly folder: string;
  readonly settings: Settings;
  readonly cacheDir: string;
}

/** The middle layer is the one two thirds of the way up. It keeps more of a text's wording and tone than the last. */
export function bertNetwork(id: string, bert: BertFolder, usesMiddle: boolean): Network {
  const { commit, width, pooling } = bert.settings;
  return {
    id,
    revision: commit,
    program: {
      packagePath: join(bert.folder, FILES.package),
      isEncoder: true,
      isSmall: width <= SMALL_WIDTH,
      prefersInt8: bert.folder === bundledDir(DEFAULT_EMBEDDER),
    },
    inputs: { script: new URL('./inputs.js', import.meta.url), options: bert },
    width,
    outputs: { last: pooling, ...(usesMiddle && { middle: 'mean' }) },
  };
}
