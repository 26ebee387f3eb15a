import { PassThrough } from 'node:stream';
import { onAbort, throwIfAborted } from '../core/abort.js';
import type { AnsweredQuestion } from '../core/answers.js';
import type { DecideOptions } from '../core/options.js';
import type { Decider } from './decider.js';
import { checkDecideOptions } from './options.js';

/** One request's answers, each as soon as it is ready. When the reader leaves, the rest are skipped. */
export async function* readyAnswers(
  decider: Decider,
  json: string,
  options: DecideOptions = {},
): AsyncGenerator<AnsweredQuestion, void, undefined> {
  checkDecideOptions(options);
  const stop = new AbortController();
  const stopListening = onAbort(options.signal, () => stop.abort(options.signal?.reason));
  const ready = new PassThrough({ objectMode: true });
  const running = decider.decide(json, { ...options, signal: stop.signal }, (question) => ready.write(question));
  running.finally(() => ready.end()).catch(() => undefined);
  try {
    for await (const question of ready) {
      throwIfAborted(options.signal);
      yield question;
    }
    await running;
  } finally {
    stopListening();
    stop.abort();
  }
}
