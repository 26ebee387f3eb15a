import { SupervisedWorker } from '../threads/supervised.js';
import { startLeanWorker } from '../threads/transport.js';
import type { EncoderWorker, RequestText } from './serve-encoder.js';

/** Parses, checks and tokenizes requests on a thread of its own. */
export type Encoder = SupervisedWorker<EncoderWorker>;

/** A worker that calls `serveEncoding`, and the plain data that its loader is given. */
export interface EncoderScript {
  readonly script: URL;
  readonly options: unknown;
}

export function openEncoder(
  { script, options }: EncoderScript,
  firstRequest?: RequestText,
  checkRestart?: () => void,
  cacheDir?: string,
): Promise<Encoder> {
  const start = firstRequest ? undefined : startLeanWorker;
  const plan = { script, name: 'tokenizer', options: { options, firstRequest, cacheDir }, start, checkRestart };
  return SupervisedWorker.start({ ...plan, deathCode: 'internal' });
}
