import { setTimeout as sleep } from 'node:timers/promises';
import { abortable, onAbort, workEnded } from '../../core/abort.js';
import { KevError } from '../../core/errors.js';
import { PLAYGROUND_LIMITS } from '../../core/playground.js';
import { mebibytes } from '../../core/wording.js';
import { WorkerClient } from '../../threads/client.js';
import { startPassingWorker } from '../../threads/transport.js';
import type { Exchange } from '../exchange.js';
import { overLimit } from '../failure.js';
import { seconds } from '../limits.js';
import type { ReadingWorker } from './worker.js';

/** A job that was just cancelled takes a moment to stop, and its page may already be sending the next. */
const HANDOVER_MS = 500;

const UPLOAD = {
  bytes: PLAYGROUND_LIMITS.bytes,
  refusal(): KevError {
    const message = `the upload is over the ${mebibytes(PLAYGROUND_LIMITS.bytes)} limit; send part of it, or use "kev-serve batch" or "kev-serve teach"`;
    return overLimit(413, 'playgroundBytes', PLAYGROUND_LIMITS.bytes, message);
  },
};

/** The playground's heavy work. One job runs at a time, which leaves room and cores for ordinary requests. */
export class Jobs {
  private isBusy = false;

  /** `work` gets the body, and a signal that aborts when the client leaves, the server stops or the time is up. */
  async run<Result>(
    exchange: Exchange,
    limit: 'readMs' | 'teachMs',
    work: (body: Buffer, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    if (this.isBusy) await sleep(HANDOVER_MS);
    if (this.isBusy) {
      throw new KevError('busy', 'the server is reading another file or teaching; try again when that has finished');
    }
    this.isBusy = true;
    const { service } = exchange;
    const stopper = new AbortController();
    const stops = [
      onAbort(exchange.signal, () => stopper.abort()),
      onAbort(service.stopping, () => stopper.abort(service.unavailable())),
    ];
    let timer: NodeJS.Timeout | undefined;
    try {
      const body = await exchange.largeBody(UPLOAD);
      timer = setTimeout(() => stopper.abort(tooSlow(limit)), PLAYGROUND_LIMITS[limit]);
      return await work(body, stopper.signal);
    } catch (error) {
      throw stopper.signal.reason instanceof KevError ? stopper.signal.reason : error;
    } finally {
      clearTimeout(timer);
      for (const stop of stops) stop();
      await workEnded(stopper.signal);
      this.isBusy = false;
    }
  }
}

function tooSlow(limit: 'readMs' | 'teachMs'): KevError {
  const [ms, command] = [PLAYGROUND_LIMITS[limit], limit === 'readMs' ? 'batch' : 'teach'];
  return overLimit(
    413,
    limit,
    ms,
    `that took over the limit of ${seconds(ms)}; send fewer rows, or use "kev-serve ${command}"`,
  );
}

/** In a worker of its own, whose end stops the reading and returns its memory. */
export function readApart<Name extends keyof ReadingWorker>(
  method: Name,
  argument: Parameters<ReadingWorker[Name]>[0],
  signal: AbortSignal,
): Promise<Awaited<ReturnType<ReadingWorker[Name]>>> {
  const script = new URL('./worker.js', import.meta.url);
  const worker = new WorkerClient<ReadingWorker>(script, 'reading', 'internal', startPassingWorker);
  return abortable(worker.call(method, argument), signal).finally(() => worker.terminate());
}
