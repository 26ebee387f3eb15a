import { throwIfAborted } from '../../core/abort.js';
import { WorkerClient } from '../../threads/client.js';
import type { DecodingWorker } from '../decoding-worker.js';
import { overLimit } from '../failure.js';
import { HTTP_LIMITS, seconds } from '../limits.js';

/** Decompresses and parses away from the thread that answers /healthz. One job at a time bounds its memory. */
export class DecodingThread {
  private client: Promise<WorkerClient<DecodingWorker>> | undefined;
  private lastJob: Promise<unknown> = Promise.resolve();

  call<Name extends keyof DecodingWorker>(
    method: Name,
    argument: Parameters<DecodingWorker[Name]>[0],
    signal: AbortSignal | undefined,
  ): Promise<ReturnType<DecodingWorker[Name]>> {
    const job = this.lastJob.then(async () => {
      throwIfAborted(signal);
      const client = await this.start();
      return this.withDeadline(client.call(method, argument));
    });
    this.lastJob = job.catch(() => undefined).then(() => undefined);
    return job as Promise<ReturnType<DecodingWorker[Name]>>;
  }

  /** Resolves once the thread has loaded its code. A thread that has died is replaced. */
  async start(): Promise<WorkerClient<DecodingWorker>> {
    const running = await this.client?.catch(() => undefined);
    if (running?.isAlive) return running;
    const script = new URL('../decoding-worker.js', import.meta.url);
    const client = new WorkerClient<DecodingWorker>(script, 'decoding', 'internal');
    this.client = client.call('ping', undefined).then(() => client);
    return this.client;
  }

  async stop(): Promise<void> {
    const stopping = this.client;
    this.client = undefined;
    await stopping?.then((client) => client.terminate()).catch(() => undefined);
  }

  /** A few crafted kilobytes of zstd can take hours, and only ending the thread interrupts them. */
  private withDeadline<Result>(job: Promise<Result>): Promise<Result> {
    const { decodeMs } = HTTP_LIMITS;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const message = `the body took over the limit of ${seconds(decodeMs)} to decode; send less, or send it uncompressed`;
        reject(overLimit(413, 'decodeMs', decodeMs, message));
        void this.stop();
      }, decodeMs);
      job.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
