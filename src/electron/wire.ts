import type { Example } from '../api/types.js';
import type { ErrorCode, ErrorDetails } from '../core/errors.js';
import { stringifyRequest } from '../core/json/stringify.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import type { DecideOptions, LoadProgress } from '../core/options.js';

// What travels between a page, the main process and the host. Pages load this file, so it must not need Node.

/** preload.cts can import nothing, so it repeats these. Its types tie it to them. */
export const CHANNELS = { call: 'kev-serve:call', progress: 'kev-serve:progress' } as const;

/** A request travels as JSON text, which keeps its key order and its numbers as written. */
export interface WireRequest {
  readonly json: string;
  readonly options: Omit<DecideOptions, 'signal'>;
}

export type PageCall =
  | ({ readonly method: 'decide' | 'countTokens'; readonly id: string } & WireRequest)
  | {
      readonly method: 'correct';
      readonly id: string;
      readonly state: Example['state'];
      readonly labels: Example['labels'];
    }
  | { readonly method: 'answers' | 'cancel'; readonly id: string }
  | { readonly method: 'info' | 'watch' };

/** A failure is data too: Electron keeps only the message of an error that is thrown across. */
export type PageReply =
  | { readonly result?: unknown; readonly error?: undefined }
  | { readonly error: { code: ErrorCode; message: string; details: ErrorDetails } };

/** All that the preload gives a page, as `window.kevBridge`. */
export interface Bridge {
  /** Resolves with a PageReply as JSON text. */
  call(call: PageCall): Promise<string>;
  onProgress(listener: (progress: LoadProgress) => void): () => void;
}

export function toWire(request: unknown, options: WireRequest['options']): WireRequest {
  const json = typeof request === 'string' ? request : stringifyRequest(request);
  // The host counts bytes. This spares sending what is certainly too large.
  if (json.length > LIMITS.requestBytes) throw requestTooLarge();
  return { json, options };
}
