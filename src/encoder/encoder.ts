import { SupervisedWorker } from '../threads/supervised.js';
import { startLeanWorker } from '../threads/transport.js';
import type { EncoderOptions, EncoderWorker } from './worker.js';

export type { RequestText } from './worker.js';

/** Parses, checks and tokenizes requests on a thread of its own: a megabyte of text takes seconds. */
export type Encoder = SupervisedWorker<EncoderWorker>;

export function openEncoder(options: EncoderOptions): Promise<Encoder> {
  const script = new URL('./worker.js', import.meta.url);
  const start = options.firstRequest ? undefined : startLeanWorker;
  return SupervisedWorker.start({ script, name: 'tokenizer', deathCode: 'internal', options, start });
}
