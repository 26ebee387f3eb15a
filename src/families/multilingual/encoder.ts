import type { BertFolder } from '../../embedders/bert/folder.js';
import { loadSplitter } from '../../embedders/bert/splitter.js';
import { cacheDir } from '../../store/cache-dir.js';
import type { Count } from '../../tokenizer/allowance.js';
import { serveEncoding } from '../../tokenizer/serve-encoder.js';
import { type MultilingualPrompt, type MultilingualState, WINDOW } from './tokens.js';

serveEncoding(async (bert: Omit<BertFolder, 'cacheDir'>, cacheRoot) => {
  const tokenizer = await loadSplitter({ ...bert, cacheDir: cacheDir(cacheRoot) });
  return {
    facts: { temperature: 1, graphTemperature: 1 },
    tokenizer,
    async encodeState({ text }, { allowance }, signal): Promise<MultilingualState> {
      const ids = await tokenizer.tokenize(text, signal, allowance.most);
      return { ...allowance.spend(ids.length + 1, 'state'), ids: ids.slice(0, WINDOW.tokens) };
    },
    async encodeQuestion({ instructions, options }, allowance, signal): Promise<MultilingualPrompt> {
      const texts: number[][] = [];
      const counts: Count[] = [];
      for (const text of [instructions, ...options]) {
        const ids = await tokenizer.tokenize(text, signal, allowance.most);
        texts.push(ids.slice(0, WINDOW.tokens));
        counts.push(allowance.spend(ids.length + 2, 'question'));
      }
      const [instruction = 0, ...lengths] = counts.map(({ tokens }) => tokens);
      return {
        tokens: lengths.reduce((sum, length) => sum + length, instruction),
        rowTokens: instruction + Math.max(...lengths),
        isOver: counts.some(({ isOver }) => isOver),
        texts,
      };
    },
  };
});
