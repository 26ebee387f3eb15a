import { onAbort, throwIfAborted } from '../core/abort.js';
import type { AnsweredQuestion } from '../core/answers.js';
import type { Decider } from './decider.js';
import { Bell } from './in-order.js';
import { checkDecideOptions } from './options.js';
import type { DecideOptions } from './types.js';

export interface ReadyAnswer {
  readonly question: AnsweredQuestion;
  /** Whether this question read only the start of the state. */
  readonly isCut: boolean;
}

/** One request's answers, each as soon as it is ready. When the reader leaves, the rest are skipped. */
export async function* readyAnswers(
  decider: Decider,
  json: string,
  options: DecideOptions = {},
): AsyncGenerator<ReadyAnswer, void, undefined> {
  checkDecideOptions(options);
  const stop = new AbortController();
  const stopListening = onAbort(options.signal, () => stop.abort(options.signal?.reason));
  const own = { ...options, signal: stop.signal };
  const rowTokens = Math.min(options.maxTokens ?? decider.info.max_tokens, decider.model.runner.window.tokens);
  const ready: ReadyAnswer[] = [];
  const news = new Bell();
  let isRunning = true;

  const running = decider
    .withEncoded(json, own, (request) => {
      const cuts = request.questions.map(({ branch }) => request.state.length + branch.ids.length > rowTokens).values();
      return decider.answer(request, own, (question) => {
        ready.push({ question, isCut: cuts.next().value === true });
        news.ring();
      });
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
