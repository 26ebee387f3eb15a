import type { Content, DecisionRequest, DecisionResult, Example, Questions, RowResult } from '../api/types.js';
import { abortable, onAbort, throwIfAborted } from '../core/abort.js';
import { KevError, messageOf } from '../core/errors.js';
import type { DecideOptions, LoadProgress, ModelInfo, TokenCount } from '../core/options.js';
import { oneLine } from '../core/wording.js';
import { type Bridge, type PageCall, type PageReply, toWire } from './wire.js';

// The page's side. Signals and error codes cannot cross Electron's context bridge, so they are made here.

export { type ErrorCode, KevError } from '../core/errors.js';

/** The model that the main process serves. Calls made while it loads wait for it. */
export interface RendererKev {
  decide<const Asked extends Questions = Questions>(
    request: DecisionRequest<Asked> | string,
    options?: DecideOptions,
  ): Promise<DecisionResult<Asked>>;
  countTokens(request: DecisionRequest | string, options?: DecideOptions): Promise<TokenCount>;
  /** Every row's answer, from the labelling session that the main process shares. */
  answers<Asked extends Questions = Questions>(): Promise<RowResult<Asked>[]>;
  /** Gives that session the right answers for a text. Null takes a label away. */
  correct<Asked extends Questions = Questions>(state: Content, labels: Example<Asked>['labels']): Promise<void>;
  info(): Promise<ModelInfo>;
  /** Hears the latest load progress, then each later one. Returns a function that stops listening. */
  onProgress(listener: (progress: LoadProgress) => void): () => void;
}

export function connect(): RendererKev {
  const bridge = findBridge();
  // A page may connect more than once.
  const prefix = Math.random().toString(36).slice(2);
  let count = 0;
  const newId = (): string => `${prefix}-${count++}`;

  async function send<Result>(call: PageCall): Promise<Result> {
    let reply: PageReply;
    try {
      reply = JSON.parse(await bridge.call(call));
    } catch (cause) {
      const message = `the call did not reach the main process (${oneLine(messageOf(cause))}); call serveRenderers there, and pass only plain options`;
      throw new KevError('closed', message, { cause });
    }
    if (reply.error) throw new KevError(reply.error.code, reply.error.message, { details: reply.error.details });
    return reply.result as Result;
  }
  const tell = (call: PageCall): void => void send(call).catch(() => undefined);

  async function ask<Result>(
    method: 'decide' | 'countTokens',
    request: unknown,
    { signal, ...options }: DecideOptions = {},
  ): Promise<Result> {
    throwIfAborted(signal);
    const id = newId();
    const wire = toWire(request, options);
    const stopListening = onAbort(signal, () => tell({ method: 'cancel', id }));
    return abortable(send<Result>({ method, id, ...wire }), signal).finally(stopListening);
  }

  return {
    decide: (request, options) => ask('decide', request, options),
    countTokens: (request, options) => ask('countTokens', request, options),
    answers: () => send({ method: 'answers', id: newId() }),
    correct: (state, labels) => send({ method: 'correct', id: newId(), state, labels }),
    info: () => send({ method: 'info' }),
    onProgress(listener) {
      const stop = bridge.onProgress(listener);
      tell({ method: 'watch' });
      return stop;
    },
  };
}

function findBridge(): Bridge {
  const { kevBridge } = globalThis as { kevBridge?: Bridge };
  if (kevBridge) return kevBridge;
  throw new KevError(
    'engine_unavailable',
    "this page has no kev-serve bridge; set the window's webPreferences.preload to PRELOAD_PATH from kev-serve/electron",
  );
}
