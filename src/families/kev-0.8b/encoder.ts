import { serveEncoding } from '../../tokenizer/serve-encoder.js';
import { Tokenizer } from '../../tokenizer/tokenizer.js';
import { checkDelimiterIds, delimitedEncoding } from '../common/delimited.js';
import { readModelConfig } from '../common/model-config.js';
import type { Settings } from './settings.js';

serveEncoding(async ({ modelDir, settings }: { modelDir: string; settings: Settings }, cacheDir) => {
  const facts = await readModelConfig(modelDir, settings.temperature);
  const tokenizer = await Tokenizer.load(modelDir, 'transformers', cacheDir);
  const ids = settings.delimiterIds;
  checkDelimiterIds(tokenizer, ids);
  return { facts, ...delimitedEncoding(tokenizer, ids) };
});
