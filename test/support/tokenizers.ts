import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PreTrainedTokenizer } from '@huggingface/transformers';
import { ROOT } from './fixtures.js';

export const STARTER_TOKENIZER = join(ROOT, 'models/starter-1/tokenizer');

/** transformers' own tokenizer, which takes each text whole and remembers nothing of ours. */
export function plainTokenizer(folder) {
  const [definition, config] = ['tokenizer.json', 'tokenizer_config.json']
    .map((name) => join(folder, name))
    .map((path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {}));
  const tokenizer = new PreTrainedTokenizer(definition, config);
  return (text) => tokenizer.encode(text, { add_special_tokens: false });
}
