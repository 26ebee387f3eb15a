import { FOREIGN_STATE, foreignQuestion } from '../../core/language.js';
import type { RenderedQuestion } from '../../core/request.js';
import type { Allowance, Count } from '../../tokenizer/allowance.js';
import { isForeign } from '../../tokenizer/language.js';
import { type StateLimits, serveEncoding } from '../../tokenizer/serve-encoder.js';
import { Tokenizer } from '../../tokenizer/tokenizer.js';
import { withoutSpecialTokens } from '../common/delimited.js';
import { readModelConfig } from '../common/model-config.js';
import { MOST_OPTIONS_READ, type Sentence, type StarterPrompt, type StarterState, WINDOW } from './tokens.js';

/** A claim keeps the end of a long instruction, where the question itself usually stands. */
const CLAIM_TOKENS = { all: 64, instruction: 40 };
/** The reader's token for what its vocabulary lacks. */
const UNKNOWN = 3;
/** Far above real text. They keep the reader's work in step with the window. */
const [MOST_CHARACTERS_A_TOKEN, MOST_READER_TOKENS_A_TOKEN] = [128, 4];
/** A cut in a text changes the tokens of one word, which has at most 100. */
const BEYOND_A_CUT = 256;

serveEncoding(
  async ({ modelDir, tokenizers }: { modelDir: string; tokenizers: Record<'topics' | 'reader', string> }) => {
    const facts = await readModelConfig(modelDir);
    const [topics, reader] = [
      await Tokenizer.load(tokenizers.topics, 'bare'),
      await Tokenizer.load(tokenizers.reader, 'bare'),
    ];
    const [open, close] = topics.encode('<|option|><|option_end|>') as [number, number];
    const topicTokens = (text: string, signal: AbortSignal, most: number) =>
      topics.tokenize(withoutSpecialTokens(text), signal, most);

    async function encodeState(
      { text }: { text: string },
      { allowance, mayCut }: StateLimits,
      signal: AbortSignal,
    ): Promise<StarterState> {
      const ids = await topicTokens(text, signal, allowance.most);
      const count = allowance.spend(ids.length + 1, 'state');
      const sentences: Sentence[] = [];
      let start = 0;
      for (const sentence of sentencesOf(text)) {
        if (start >= WINDOW.tokens || (count.isOver && !mayCut)) break;
        // The reader's share of a sentence that outruns the window depends on all of its tokens.
        const isCounted = sentence === text && !count.isOver;
        const all = isCounted ? ids.length : await topics.count(withoutSpecialTokens(sentence), signal);
        const tokens = Math.min(all, WINDOW.tokens);
        const kept = sentence.slice(0, Math.ceil((sentence.length * tokens) / all));
        if (tokens > 0) {
          // A run of letters that neither knows is one token to the topic network, and must not be thousands to the reader.
          const read = await reader.tokenize(kept.slice(0, MOST_CHARACTERS_A_TOKEN * tokens), signal);
          sentences.push({
            start,
            tokens,
            ids: read
              .filter((id, at) => id !== UNKNOWN || read[at - 1] !== id)
              .slice(0, MOST_READER_TOKENS_A_TOKEN * tokens),
          });
        }
        start += tokens;
      }
      const foreign = isForeign(text) && { warning: FOREIGN_STATE, isUnreadable: true };
      return { ...count, ids: [open, ...ids.slice(0, WINDOW.tokens), close], sentences, ...foreign };
    }

    async function encodeQuestion(
      question: RenderedQuestion,
      allowance: Allowance,
      signal: AbortSignal,
    ): Promise<StarterPrompt> {
      const texts: number[][] = [];
      const counts: Count[] = [];
      for (const text of [question.instructions, ...question.options]) {
        const ids = await topicTokens(text, signal, allowance.most);
        texts.push([open, ...ids.slice(0, WINDOW.tokens), close]);
        counts.push(allowance.spend(ids.length + 2, 'question'));
      }
      const [instruction = 0, ...options] = counts.map(({ tokens }) => tokens);
      const isOver = counts.some((count) => count.isOver);
      const rowTokens = instruction + Math.max(...options);
      return {
        tokens: options.reduce((sum, length) => sum + length, instruction),
        rowTokens,
        isOver,
        texts,
        claims: !isOver && rowTokens < WINDOW.tokens ? await claimsOf(question, signal) : [],
        ...(isForeign(question.instructions) && { warning: foreignQuestion(question.id), isUnreadable: true }),
      };
    }

    async function claimsOf({ type, instructions, options }: RenderedQuestion, signal: AbortSignal) {
      if (options.length < 2 || options.length > MOST_OPTIONS_READ) return [];
      const asked = instructions ? await readerEnd('last', instructions, signal) : [];
      const claims: number[][] = [];
      if (type === 'noul' && options[1] === 'yes') claims.push(asked.slice(-CLAIM_TOKENS.all));
      else {
        for (const option of options.slice(type === 'noul' ? 1 : 0)) {
          const claim = [...asked.slice(-CLAIM_TOKENS.instruction), ...(await readerEnd('first', option, signal))];
          claims.push(claim.slice(0, CLAIM_TOKENS.all));
        }
      }
      return claims.every((claim) => claim.length > 0) ? claims : [];
    }

    /** More of a text's first or last tokens than a claim takes. */
    async function readerEnd(end: 'first' | 'last', text: string, signal: AbortSignal): Promise<readonly number[]> {
      for (let length = 4096; ; length *= 2) {
        const ids = await reader.tokenize(end === 'first' ? text.slice(0, length) : text.slice(-length), signal);
        if (length >= text.length || ids.length > BEYOND_A_CUT) return ids;
      }
    }

    return { facts, tokenizer: topics, encodeState, encodeQuestion };
  },
);

/** Lazily, since only the start of a long state is read. A line keeps the break before it, which the reader sees. */
function* sentencesOf(text: string): Generator<string> {
  let start = 0;
  for (const { 0: gap, index } of text.matchAll(/(?<=[.?!]) |(?<=[^\n])(?=\n)/g)) {
    yield text.slice(start, index);
    start = index + gap.length;
  }
  yield text.slice(start);
}
