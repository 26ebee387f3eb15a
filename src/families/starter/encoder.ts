import { tellingWords } from '../../core/boilerplate-cues.js';
import type { JsonValue } from '../../core/json/value.js';
import { FOREIGN_STATE, foreignQuestion } from '../../core/language.js';
import type { RenderedQuestion } from '../../core/request.js';
import { quote } from '../../core/wording.js';
import type { Allowance, Count } from '../../tokenizer/allowance.js';
import { isForeign } from '../../tokenizer/language.js';
import { type StateLimits, serveEncoding } from '../../tokenizer/serve-encoder.js';
import { Tokenizer } from '../../tokenizer/tokenizer.js';
import { withoutSpecialTokens } from '../common/delimited.js';
import { readModelConfig } from '../common/model-config.js';
import { claimsOf } from './claims.js';
import { splitInstruction, standsAlone } from './guidance.js';
import { sentencesOf } from './sentences.js';
import { type Sentence, type StarterPrompt, type StarterState, WINDOW } from './tokens.js';

/** The reader's token for what its vocabulary lacks. */
const UNKNOWN = 3;
/** Far above real text. They keep the reader's work in step with the window. */
const [MOST_CHARACTERS_A_TOKEN, MOST_READER_TOKENS_A_TOKEN] = [128, 4];
const TOO_LONG = {
  instructions:
    'is longer than the starter reads, so only the question itself and the sentences nearest to it were used; shorten the instructions',
  options: 'has an option so long that the starter reads only its start closely; shorten its description',
};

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
      { text, value }: { text: string; value: JsonValue },
      { allowance, mayCut }: StateLimits,
      signal: AbortSignal,
    ): Promise<StarterState> {
      const ids = await topicTokens(text, signal, allowance.most);
      const count = allowance.spend(ids.length + 1, 'state');
      const sentences: Sentence[] = [];
      let start = 0;
      for (const { text: sentence, cues } of sentencesOf(text, value)) {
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
            cues,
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
      const parts = splitInstruction(!isOver && rowTokens < WINDOW.tokens ? question.instructions : '');
      const { claims, shortened } = await claimsOf(question, parts, (text) =>
        reader.tokenize(text, signal, WINDOW.tokens),
      );
      const guided = parts.guidance.length > 0 ? texts[0] : undefined;
      if (guided && standsAlone(parts.question)) {
        texts[0] = [open, ...(await topicTokens(parts.question, signal, WINDOW.tokens)), close];
      }
      return {
        tokens: options.reduce((sum, length) => sum + length, instruction),
        rowTokens,
        isOver,
        texts,
        guided,
        words: tellingWords(parts.question),
        claims,
        warning: shortened && `question ${quote(question.id)} ${TOO_LONG[shortened]}`,
        ...(isForeign(question.instructions) && { warning: foreignQuestion(question.id), isUnreadable: true }),
      };
    }

    return { facts, tokenizer: topics, encodeState, encodeQuestion };
  },
);
