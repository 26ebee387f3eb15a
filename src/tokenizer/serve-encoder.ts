import { DATE_FACTS, dateFactsOf } from '../core/date-facts.js';
import { parseJson } from '../core/json/parse.js';
import { checkQuestionLimit } from '../core/limits.js';
import { type Passage, sentencesOf, wholeText } from '../core/passages.js';
import {
  type Encoded,
  type EncodedRequest,
  type RenderedRequest,
  readRequest,
  renderRequest,
} from '../core/request.js';
import { type CheckedRequest, checkRequest } from '../core/request-schema.js';
import type { Words } from '../teaching/words.js';
import { serve } from '../threads/serve.js';
import { firstTurn, inTurns, nextTurn } from '../threads/turns.js';
import { Allowance } from './allowance.js';
import type { Tokenizer } from './tokenizer.js';

export interface RequestText {
  readonly json: string;
  readonly dateFacts: boolean;
  /** Adds to the state what taught questions read of it. */
  readonly withWords?: boolean;
}

export interface EncodeCall extends RequestText {
  /** The model's, in tokens. */
  readonly window: number;
  /** How far texts that overflow it are counted, together. */
  readonly countedTokens: number;
  readonly mayCut: boolean;
  readonly maxQuestions?: number | undefined;
}

/** How much of a request can matter. */
export interface Reading {
  readonly allowance: Allowance;
  /** Otherwise a state that overflows the window is refused, and never read. */
  readonly mayCut: boolean;
  /** The rendered state has them, and the source's does not. */
  readonly dateFacts: boolean;
}

export interface StateWithWords extends Encoded {
  /** Of the whole state. */
  readonly words: Words;
  /** More of the rendered state's start than its embedding reads. */
  readonly text: string;
  /** It came as a string, and not as fields. */
  readonly isText: boolean;
}

const EMBEDDED_CHARACTERS = 16_384;

/** What a model's files say about it. */
export interface ModelFacts {
  readonly name?: string | undefined;
  /** The model's own temperature. */
  readonly temperature: number;
  /** The temperature that its graph has already divided its logits by. */
  readonly graphTemperature: number;
}

/** How a family turns a request into tokens. */
export interface Encoding {
  readonly facts: ModelFacts;
  /** The one that counts the tokens of answers. */
  readonly tokenizer: Pick<Tokenizer, 'tokenize' | 'splitsWordsAndDigits'>;
  /** `source` has the JSON values, for a family that words them in its own way. */
  encode(
    request: RenderedRequest,
    signal: AbortSignal,
    source: CheckedRequest,
    reading: Reading,
  ): Promise<EncodedRequest>;
}

type LoadEncoding = (options: never, cacheDir: string | undefined) => Promise<Encoding>;

interface LoadCall {
  readonly options: unknown;
  readonly firstRequest: RequestText | undefined;
  readonly cacheDir?: string | undefined;
}

function methodsWith(loadEncoding: LoadEncoding) {
  let encoding: Encoding;
  return {
    /** `firstRequest` is checked before anything slow, so that a one-shot call fails fast on a bad request. */
    async load({ options, firstRequest, cacheDir }: LoadCall) {
      if (firstRequest) readRequest(firstRequest.json, firstRequest);
      encoding = await loadEncoding(options as never, cacheDir);
      return { ...encoding.facts, splitsWordsAndDigits: encoding.tokenizer.splitsWordsAndDigits };
    },
    async encode(request: EncodeCall, signal: AbortSignal): Promise<EncodedRequest> {
      await firstTurn(signal, request.json.length);
      const parsed = parseJson(request.json);
      const asked = parsed instanceof Map && parsed.get('questions');
      if (asked instanceof Map && request.maxQuestions) checkQuestionLimit(asked.size, request.maxQuestions);
      await nextTurn(signal);
      const source = checkRequest(parsed);
      await nextTurn(signal);
      const rendered = renderRequest(source, request);
      await nextTurn(signal);
      const { window, countedTokens, mayCut, dateFacts } = request;
      const reading = { allowance: new Allowance(window, countedTokens), mayCut, dateFacts };
      const encoded = await encoding.encode(rendered, signal, source, reading);
      const counted = { ...encoded.state, characters: rendered.state.length };
      if (!request.withWords) return { ...encoded, state: counted };
      const words = await inTurns((await import('../teaching/words.js')).findWords(rendered.state), signal);
      const text = rendered.state.slice(0, EMBEDDED_CHARACTERS).replace(/\p{Surrogate}$/u, '');
      const state: StateWithWords = { ...counted, words, text, isText: typeof source.state === 'string' };
      return { ...encoded, state };
    },
    /** The sentences of a request's state, for a scan. There is always one. */
    async split({ json, dateFacts, size }: RequestText & { size: number }, signal: AbortSignal): Promise<Passage[]> {
      await firstTurn(signal, json.length);
      const { state } = checkRequest(parseJson(json));
      const sentences: Passage[] = [];
      for (const sentence of sentencesOf(state, size)) {
        sentences.push(sentence);
        await nextTurn(signal);
      }
      // Apart from the state, so that evidence never points past its end.
      if (dateFacts) sentences.push(...sentencesOf(dateFactsOf(state), size, DATE_FACTS));
      return sentences.length > 0 ? sentences : [wholeText('')];
    },
    async countEach(texts: readonly string[], signal: AbortSignal): Promise<number[]> {
      await firstTurn(signal, texts.join('').length);
      const counts: number[] = [];
      for (const text of texts) counts.push((await encoding.tokenizer.tokenize(text, signal)).length);
      return counts;
    },
    unload: (_: undefined): void => undefined,
  };
}

export type EncoderWorker = ReturnType<typeof methodsWith>;

/** Makes this worker a family's encoder. */
export function serveEncoding(loadEncoding: LoadEncoding): void {
  serve(methodsWith(loadEncoding));
}
