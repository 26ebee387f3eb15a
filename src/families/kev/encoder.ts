import { join } from 'node:path';
import { serveEncoding } from '../../tokenizer/serve-encoder.js';
import { Tokenizer } from '../../tokenizer/tokenizer.js';
import { delimitedEncoding, delimiterIds } from '../common/delimited.js';
import { readModelConfig } from '../common/model-config.js';

serveEncoding(async (modelDir: string, cacheDir) => {
  const { delimiters, ...facts } = await readModelConfig(modelDir);
  const tokenizer = await Tokenizer.load(join(modelDir, 'tokenizer'), 'transformers', cacheDir);
  const ids = delimiterIds(tokenizer, delimiters);
  return { facts, ...delimitedEncoding(tokenizer, ids) };
});
