import { join } from 'node:path';
import { type Delimiters, type EncodedRequest, encodeRequest } from '../core/encode.js';
import { readRequest } from '../core/request.js';
import { serve } from '../threads/serve.js';
import { type ModelConfig, readModelConfig } from './model-config.js';
import { Tokenizer } from './tokenizer.js';

export interface RequestText {
  readonly json: string;
  readonly dateFacts: boolean;
}

export interface EncoderOptions {
  readonly modelDir: string;
  /** What a folder in Kev 0.8B's layout says of itself. Its tokenizer lies at its top. */
  readonly stated?: { readonly delimiterIds: Delimiters<number>; readonly temperature: number } | undefined;
  /** Checked before anything slow, so that a one-shot call fails fast on a bad request. */
  readonly firstRequest?: RequestText | undefined;
}

interface LoadedEncoder extends ModelConfig {
  readonly padId: number;
  readonly splitsWordsAndDigits: boolean;
}

let tokenizer: Tokenizer;
let delimiters: Delimiters<number>;

const methods = {
  async load({ modelDir, stated, firstRequest }: EncoderOptions): Promise<LoadedEncoder> {
    if (firstRequest) readRequest(firstRequest.json, firstRequest);
    const config = await readModelConfig(modelDir, stated?.temperature);
    tokenizer = await Tokenizer.load(stated ? modelDir : join(modelDir, 'tokenizer'));
    delimiters = stated ? tokenizer.checkedIds(stated.delimiterIds) : tokenizer.delimiterIds(config.delimiters);
    return { ...config, padId: delimiters.pad, splitsWordsAndDigits: tokenizer.splitsWordsAndDigits };
  },
  encode(request: RequestText, signal: AbortSignal): Promise<EncodedRequest> {
    return encodeRequest(readRequest(request.json, request), (text) => tokenizer.tokenize(text, signal), delimiters);
  },
  async countEach(texts: readonly string[], signal: AbortSignal): Promise<number[]> {
    const counts: number[] = [];
    for (const text of texts) counts.push((await tokenizer.tokenize(text, signal)).length);
    return counts;
  },
  unload: (_: undefined): void => undefined,
};

export type EncoderWorker = typeof methods;

serve(methods);
