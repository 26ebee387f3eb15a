import { parseJson } from '../core/json/parse.js';
import { type EncodedRequest, type RenderedRequest, readRequest, renderRequest } from '../core/request.js';
import { type CheckedRequest, checkRequest } from '../core/request-schema.js';
import { serve } from '../threads/serve.js';
import type { Tokenizer } from './tokenizer.js';

export interface RequestText {
  readonly json: string;
  readonly dateFacts: boolean;
}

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
  encode(request: RenderedRequest, signal: AbortSignal, source: CheckedRequest): Promise<EncodedRequest>;
}

function methodsWith(loadEncoding: (options: never) => Promise<Encoding>) {
  let encoding: Encoding;
  return {
    /** `firstRequest` is checked before anything slow, so that a one-shot call fails fast on a bad request. */
    async load({ options, firstRequest }: { options: unknown; firstRequest: RequestText | undefined }) {
      if (firstRequest) readRequest(firstRequest.json, firstRequest);
      encoding = await loadEncoding(options as never);
      return { ...encoding.facts, splitsWordsAndDigits: encoding.tokenizer.splitsWordsAndDigits };
    },
    encode(request: RequestText, signal: AbortSignal): Promise<EncodedRequest> {
      const source = checkRequest(parseJson(request.json));
      return encoding.encode(renderRequest(source, request), signal, source);
    },
    async countEach(texts: readonly string[], signal: AbortSignal): Promise<number[]> {
      const counts: number[] = [];
      for (const text of texts) counts.push((await encoding.tokenizer.tokenize(text, signal)).length);
      return counts;
    },
    unload: (_: undefined): void => undefined,
  };
}

export type EncoderWorker = ReturnType<typeof methodsWith>;

/** Makes this worker a family's encoder. */
export function serveEncoding(loadEncoding: (options: never) => Promise<Encoding>): void {
  serve(methodsWith(loadEncoding));
}
