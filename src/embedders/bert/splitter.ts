import { join } from 'node:path';
import { Tokenizer } from '../../tokenizer/tokenizer.js';
import type { SplitText } from '../serve-inputs.js';
import type { BertFolder } from './folder.js';
import { FILES } from './layout.js';
import { piecesOf } from './pieces.js';
import { loadUnigram } from './unigram.js';

/** About 140 kB of English. It keeps one text from holding the model for minutes. */
const MOST_TOKENS = 32_768;

/** Turns a text into the pieces that the model reads. */
export async function loadSplitter({ folder, settings, cacheDir }: BertFolder) {
  const { prompt } = settings;
  const tokenizerFolder = join(folder, FILES.tokenizer);
  const tokenizer = await (settings.isUnigram
    ? loadUnigram(tokenizerFolder, cacheDir)
    : Tokenizer.load(tokenizerFolder, 'bare', cacheDir));
  /** It may stop soon after it has found over `most` ids. */
  const tokenize = (text: string, signal?: AbortSignal, most?: number): Promise<readonly number[]> =>
    tokenizer.tokenize((settings.lowersCase ? text.toLowerCase() : text).trim(), signal, most);
  const promptTokens = (await tokenize(prompt)).length;

  return {
    tokenize,
    skippedTokens: settings.poolsPrompt || promptTokens === 0 ? 0 : 1 + promptTokens,
    async split(text: string, signal: AbortSignal): Promise<SplitText> {
      const ids = await tokenize(prompt + text, signal, MOST_TOKENS);
      return { pieces: piecesOf(ids.slice(0, MOST_TOKENS), settings, promptTokens), isCut: ids.length > MOST_TOKENS };
    },
  };
}
