import type { ErrorCode, ErrorDetails } from '../core/errors.js';

/** What a worker offers. Arguments and results must survive structured cloning. */
export type Methods = Record<string, (argument: never, signal: AbortSignal) => unknown>;

export type Call =
  | { readonly id: number; readonly method: string; readonly argument: unknown }
  | { readonly id: number; readonly method?: undefined; readonly abort: true };

export type Reply =
  | { readonly id: number; readonly result: unknown; readonly error?: undefined }
  | { readonly id: number; readonly error: { code: ErrorCode; message: string; details: ErrorDetails } };
