import type { ErrorCode, ErrorDetails } from '../core/errors.js';

/** What a worker offers. Arguments and results must survive structured cloning. */
export type Methods = Record<string, (argument: never, signal: AbortSignal) => unknown>;

export type Call =
  | { readonly id: number; readonly method: string; readonly argument: unknown }
  | { readonly id: number; readonly method?: undefined; readonly abort: true };

export type Reply =
  | { readonly id: number; readonly result: unknown; readonly error?: undefined }
  | { readonly id: number; readonly error: { code: ErrorCode; message: string; details: ErrorDetails } };

/** How far a long call is, from 0 to 1. */
export interface Progress {
  readonly share: number;
}

/** The caller's end of a worker, be it a thread or a process. */
export interface Transport {
  send(call: Call): void;
  /** Only a busy worker keeps the process alive. */
  setBusy(isBusy: boolean): void;
  terminate(): Promise<void>;
}

export interface TransportListener {
  onReply(reply: Reply | Progress): void;
  /** May be called more than once. */
  onEnd(reason: string): void;
}

export type StartWorker = (script: URL, name: string, listener: TransportListener) => Transport;

/** The worker's end: it answers each call with `answer`, which gives nothing for an abort. */
export type Answer = (call: Call) => Promise<Reply | undefined>;
