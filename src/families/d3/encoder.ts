import { serveEncoding } from '../../tokenizer/serve-encoder.js';
import { readModelConfig } from '../common/model-config.js';
import { ChatEncoding } from './encoding.js';
import type { Settings } from './settings.js';

export interface EncoderOptions {
  readonly modelDir: string;
  readonly settings: Settings;
}

serveEncoding(async ({ modelDir, settings }: EncoderOptions, cacheDir) => {
  const facts = await readModelConfig(modelDir, settings.temperature);
  return ChatEncoding.load(modelDir, settings.codes, facts, cacheDir);
});
