import QuickLRU from 'quick-lru';
import { abortable } from '../core/abort.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import { DEFAULT_MODEL } from '../core/options.js';
import type { EncodedQuestion, EncodedRequest, RequestJson } from '../core/request.js';
import type { Encoder } from '../tokenizer/encoder.js';
import type { EncodeCall, EncodedState, RequestText } from '../tokenizer/serve-encoder.js';

/** An encoded state keeps only what the window could take, so a scan goes back to `source`. */
export type Request = EncodedRequest<EncodedState & { readonly source: RequestText }>;

type EncodeOptions = Omit<EncodeCall, 'json' | 'window' | 'maxQuestions'>;

const SETS_KEPT = 16;
const ENVELOPE_BYTES = '{"state":,"questions":}'.length;

export function checkSize(request: RequestJson): void {
  const bytes =
    typeof request === 'string'
      ? Buffer.byteLength(request)
      : Buffer.byteLength(request.state) + Buffer.byteLength(request.questions) + ENVELOPE_BYTES;
  if (bytes > LIMITS.requestBytes) throw requestTooLarge();
}

/** The main thread's side of the tokenizer's worker. Questions that come apart from their state are encoded once. */
export class RequestEncoder {
  /** Of a request. Only a server sets one. */
  maxQuestions: number | undefined;
  private readonly sets = new QuickLRU<string, Promise<readonly EncodedQuestion[]>>({ maxSize: SETS_KEPT });

  constructor(
    private readonly worker: Encoder,
    private readonly window: number,
  ) {}

  async request(request: RequestJson, options: EncodeOptions, signal?: AbortSignal): Promise<Request> {
    const json = typeof request === 'string' ? request : `{"state":${request.state}}`;
    const call = { ...options, json, window: this.window, maxQuestions: this.maxQuestions };
    const source = { json, dateFacts: options.dateFacts };
    if (typeof request === 'string') {
      const whole = await this.worker.call('encodeRequest', call, signal);
      return { ...whole, state: { ...whole.state, source } };
    }
    const questions = await this.questions(request.questions, signal);
    const state = await this.worker.call('encodeState', call, signal);
    return { model: DEFAULT_MODEL, questions, state: { ...state, source } };
  }

  questions(json: string, signal?: AbortSignal): Promise<readonly EncodedQuestion[]> {
    let encoding = this.sets.get(json);
    if (!encoding) {
      const { window, maxQuestions } = this;
      const limits = { window, maxQuestions, countedTokens: LIMITS.countedTokens, mayCut: false, dateFacts: false };
      // Other callers may come to share it, so no one caller's signal stops it.
      encoding = this.worker.call('encodeQuestions', { ...limits, json: `{"questions":${json}}` });
      this.sets.set(json, encoding);
      encoding.catch(() => this.sets.delete(json));
    }
    return abortable(encoding, signal);
  }

  /** The tokens in the first `characters` or fewer. It stops between words, so the whole text has at least as many. */
  countStart(text: string, characters: number, signal?: AbortSignal): Promise<number> {
    let end = Math.min(characters, text.length);
    while (end > 0 && /[a-z\d]/i.test(text.charAt(end))) end--;
    return this.worker.call('count', text.slice(0, end), signal);
  }
}
