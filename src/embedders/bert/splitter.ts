import { join } from 'node:path';
import { Tokenizer } from '../../tokenizer/tokenizer.js';
import type { Piece, SplitText } from '../serve-inputs.js';
import { type BertFolder, FILES } from './folder.js';
import { loadUnigram } from './unigram.js';

/** About 140 kB of English. It keeps one text from holding the model for minutes. */
export const MOST_TOKENS = 32_768;

/** Turns a text into the pieces that the model reads. */
export async function loadSplitter({ folder, settings, cacheDir }: BertFolder) {
  const { pieceTokens, prompt, delimiters } = settings;
  const tokenizerFolder = join(folder, FILES.tokenizer);
  const tokenizer = await (settings.isUnigram
    ? loadUnigram(tokenizerFolder, cacheDir)
    : Tokenizer.load(tokenizerFolder, 'bare', cacheDir));
  /** It may stop soon after it has found over `most` ids. */
  const tokenize = (text: string, signal?: AbortSignal, most?: number): Promise<readonly number[]> =>
    tokenizer.tokenize((settings.lowersCase ? text.toLowerCase() : text).trim(), signal, most);
  const promptTokens = (await tokenize(prompt)).length;

  /** Pieces of equal length, so that the last is no scrap. Each begins with the prompt. */
  function piecesOf(ids: readonly number[]): Piece[] {
    const [start, body] = [ids.slice(0, promptTokens), ids.slice(promptTokens)];
    const count = Math.ceil(body.length / (pieceTokens - 2 - promptTokens)) || 1;
    const edge = (index: number): number => Math.round((index * body.length) / count);
    return Array.from({ length: count }, (_, index) => [
      delimiters[0],
      ...start,
      ...body.slice(edge(index), edge(index + 1)),
      delimiters[1],
    ]);
  }

  return {
    tokenize,
    piecesOf,
    skippedTokens: settings.poolsPrompt || promptTokens === 0 ? 0 : 1 + promptTokens,
    async split(text: string, signal: AbortSignal): Promise<SplitText> {
      const ids = await tokenize(prompt + text, signal, MOST_TOKENS);
      return { pieces: piecesOf(ids.slice(0, MOST_TOKENS)), isCut: ids.length > MOST_TOKENS };
    },
  };
}
