import { DATE_FACTS, dateFactsOf, withDateFacts } from '../core/date-facts.js';
import { hasMisplacedText } from '../core/ignored-fields.js';
import { parseJson } from '../core/json/parse.js';
import { isContainer, type JsonObject, type JsonValue } from '../core/json/value.js';
import { checkQuestionLimit, LIMITS } from '../core/limits.js';
import { type Passage, sentencesOf, wholeText } from '../core/passages.js';
import { Renderer } from '../core/render.js';
import {
  type Encoded,
  type EncodedQuestion,
  type EncodedRequest,
  type RenderedQuestion,
  readRequest,
  renderQuestion,
  renderState,
} from '../core/request.js';
import {
  type CheckedQuestion,
  type CheckedQuestions,
  checkQuestions,
  checkRequest,
  checkState,
} from '../core/request-schema.js';
import type { StateText } from '../core/taught.js';
import { asYesNo } from '../core/yes-no.js';
import { serve } from '../threads/serve.js';
import { firstTurn, nextTurn } from '../threads/turns.js';
import { Allowance } from './allowance.js';
import type { Tokenizer } from './tokenizer.js';

// The worker that parses, checks and tokenizes requests. Each family gives it an `Encoding`.

/** What a model's files say about it. */
export interface ModelFacts {
  readonly name?: string | undefined;
  /** The model's own temperature. */
  readonly temperature: number;
  /** The temperature that its graph has already divided its logits by. */
  readonly graphTemperature: number;
}

/** How much of a state is worth encoding. */
export interface StateLimits {
  readonly allowance: Allowance;
  /** Otherwise the model is never given a state that overflows its window. */
  readonly mayCut: boolean;
}

/** How a family turns texts into tokens. `value` and `source` are the JSON, for a family that words it in its own way. */
export interface Encoding {
  readonly facts: ModelFacts;
  /** The one that counts the tokens of answers. */
  readonly tokenizer: Pick<Tokenizer, 'tokenize'>;
  encodeState(state: { text: string; value: JsonValue }, limits: StateLimits, signal: AbortSignal): Promise<Encoded>;
  encodeQuestion(
    question: RenderedQuestion,
    allowance: Allowance,
    signal: AbortSignal,
    source: CheckedQuestion,
  ): Promise<Encoded>;
}

/** A JSON object with a request's `state`, its `questions`, or both. */
export interface RequestText {
  readonly json: string;
  readonly dateFacts: boolean;
}

export interface EncodeCall extends RequestText {
  /** The model's, in tokens. */
  readonly window: number;
  /** How far texts that overflow it are counted, together. */
  readonly countedTokens: number;
  readonly mayCut: boolean;
  readonly maxQuestions?: number | undefined;
  /** Also returns the state's text, for taught questions. */
  readonly withText?: boolean;
}

export interface EncodedState extends Encoded {
  /** Of the whole state, as rendered. */
  readonly characters: number;
  /** It holds no text, nor any other value. */
  readonly isEmpty?: boolean;
  readonly whole?: StateText | undefined;
}

type LoadEncoding = (options: never, cacheDir: string | undefined) => Promise<Encoding>;

interface LoadCall {
  readonly options: unknown;
  readonly firstRequest: RequestText | undefined;
  readonly cacheDir?: string | undefined;
}

function methodsWith(loadEncoding: LoadEncoding) {
  let encoding: Encoding;

  /** The steps of one call. Its state and questions share the limits on rendering and counting. */
  async function begin(call: EncodeCall, signal: AbortSignal) {
    await firstTurn(signal, call.json.length);
    const parsed = parseJson(call.json);
    const asked = parsed instanceof Map && parsed.get('questions');
    if (asked instanceof Map && call.maxQuestions) checkQuestionLimit(asked.size, call.maxQuestions);
    await nextTurn(signal);
    const [renderer, allowance] = [new Renderer(), new Allowance(call.window, call.countedTokens)];

    async function encodeState(given: JsonValue): Promise<EncodedState> {
      const value = call.dateFacts ? withDateFacts(given) : given;
      const text = renderState(value, renderer);
      await nextTurn(signal);
      const encoded = await encoding.encodeState({ text, value }, { allowance, mayCut: call.mayCut }, signal);
      const fields = typeof given === 'string' ? undefined : given instanceof Map ? [...given.keys()] : [];
      return {
        ...encoded,
        characters: text.length,
        isEmpty: isEmpty(given),
        whole: call.withText ? { text, fields, dateFacts: call.dateFacts } : undefined,
      };
    }

    async function encodeQuestions({ questions, warnings }: CheckedQuestions): Promise<EncodedQuestion[]> {
      const encode = async (id: string, source: CheckedQuestion): Promise<EncodedQuestion> => {
        const question = renderQuestion(id, source, warnings.get(id), renderer);
        await nextTurn(signal);
        const isIncomplete = warnings.has(id) && hasMisplacedText((asked as JsonObject).get(id) as JsonObject);
        return {
          ...question,
          isIncomplete,
          prompt: await encoding.encodeQuestion(question, allowance, signal, source),
        };
      };
      const encoded: EncodedQuestion[] = [];
      for (const [id, source] of questions) {
        const [question, yesNo] = [await encode(id, source), asYesNo(source)];
        encoded.push(yesNo ? { ...question, asYesNo: { ...(await encode(id, yesNo)), asChoice: question } } : question);
      }
      return encoded;
    }

    return { parsed, encodeState, encodeQuestions };
  }

  return {
    /** `firstRequest` is checked before anything slow, so that a one-shot call fails fast on a bad request. */
    async load({ options, firstRequest, cacheDir }: LoadCall): Promise<ModelFacts> {
      if (firstRequest) readRequest(firstRequest.json, firstRequest);
      encoding = await loadEncoding(options as never, cacheDir);
      return encoding.facts;
    },
    async encodeRequest(call: EncodeCall, signal: AbortSignal): Promise<EncodedRequest<EncodedState>> {
      const { parsed, encodeState, encodeQuestions } = await begin(call, signal);
      const request = checkRequest(parsed);
      const state = await encodeState(request.state);
      return { model: request.model, state, questions: await encodeQuestions(request) };
    },
    async encodeState(call: EncodeCall, signal: AbortSignal): Promise<EncodedState> {
      const { parsed, encodeState } = await begin(call, signal);
      return encodeState(checkState(parsed));
    },
    async encodeQuestions(call: EncodeCall, signal: AbortSignal): Promise<EncodedQuestion[]> {
      const { parsed, encodeQuestions } = await begin(call, signal);
      return encodeQuestions(checkQuestions(parsed));
    },
    /** For a scan: texts that have been checked and rendered already. */
    async encodePassages({ texts, window }: { texts: readonly string[]; window: number }, signal: AbortSignal) {
      await firstTurn(signal, texts.join('').length);
      const states: Encoded[] = [];
      for (const text of texts) {
        const limits = { allowance: new Allowance(window, LIMITS.countedTokens), mayCut: false };
        states.push(await encoding.encodeState({ text, value: text }, limits, signal));
      }
      return states;
    },
    /** The sentences of a request's state, for a scan. There is always one. */
    async split({ json, dateFacts, size }: RequestText & { size: number }, signal: AbortSignal): Promise<Passage[]> {
      await firstTurn(signal, json.length);
      const state = checkState(parseJson(json));
      const sentences: Passage[] = [];
      for (const sentence of sentencesOf(state, size)) {
        sentences.push(sentence);
        await nextTurn(signal);
      }
      // Apart from the state, so that evidence never points past its end.
      if (dateFacts) sentences.push(...sentencesOf(dateFactsOf(state), size, DATE_FACTS));
      return sentences.length > 0 ? sentences : [wholeText('')];
    },
    async count(text: string, signal: AbortSignal): Promise<number> {
      await firstTurn(signal, text.length);
      return (await encoding.tokenizer.tokenize(text, signal)).length;
    },
    unload: (_: undefined): void => undefined,
  };
}

function isEmpty(value: JsonValue): boolean {
  if (isContainer(value)) return [...value.values()].every(isEmpty);
  return value === null || (typeof value === 'string' && value.trim() === '');
}

export type EncoderWorker = ReturnType<typeof methodsWith>;

/** Makes this worker a family's encoder. */
export function serveEncoding(loadEncoding: LoadEncoding): void {
  serve(methodsWith(loadEncoding));
}
