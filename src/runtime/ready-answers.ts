import { onAbort, throwIfAborted } from '../core/abort.js';
import type { AnsweredQuestion } from '../core/answers.js';
import type { DecideOptions } from '../core/options.js';
import type { Decider } from './decider.js';
import { Bell } from './in-order.js';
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
  const own = { ...options, signal: stop.signal };
  const ready: AnsweredQuestion[] = [];
  const news = new Bell();
  let isRunning = true;

  const running = decider
    .decide(json, own, (question) => {
      ready.push(question);
      news.ring();
    })
    .finally(() => {
      isRunning = false;
      news.ring();
    });
  running.catch(() => undefined);
  try {
    while (isRunning || ready.length > 0) {
      throwIfAborted(options.signal);
      const next = ready.shift();
      if (next) yield next;
      else await news.wait();
    }
    await running;
  } finally {
    stopListening();
    stop.abort();
  }
}
