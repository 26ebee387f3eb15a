import { throwIfAborted } from '../../core/abort.js';
import { WorkerClient } from '../../threads/client.js';
import type { StartWorker } from '../../threads/messages.js';
import { startLeanWorker } from '../../threads/transport.js';
import type { DecodingWorker } from '../decoding-worker.js';
import { overLimit } from '../failure.js';
import { HTTP_LIMITS, seconds } from '../limits.js';

/** An idle thread frees nothing, and a huge body leaves up to 150 MB in it. So it is ended soon after one. */
const HUGE = { bytes: 2 ** 20, idleMs: 500 };

/** Decompresses and parses away from the thread that answers /healthz. Small bodies never wait behind large ones. */
export class DecodingThread {
  private readonly small = new Lane();
  /** Its thread starts with the first large body. */
  private readonly large = new Lane(startLeanWorker);

  call<Name extends keyof DecodingWorker>(
    method: Name,
    argument: Parameters<DecodingWorker[Name]>[0],
    signal: AbortSignal | undefined,
  ): Promise<ReturnType<DecodingWorker[Name]>> {
    return (sizeOf(argument) > HTTP_LIMITS.smallBodyBytes ? this.large : this.small).call(method, argument, signal);
  }

  /** Resolves once small bodies can be decoded. */
  async start(): Promise<void> {
    await this.small.start();
  }

  async stop(): Promise<void> {
    await Promise.all([this.small.stop(), this.large.stop()]);
  }
}

/** Of the caller's text in an argument: a body, an upload or rows. */
function sizeOf(argument: unknown): number {
  if (typeof argument === 'string' || argument instanceof Uint8Array) return argument.length;
  if (Array.isArray(argument)) return argument.reduce((total, row) => total + sizeOf(row), 0);
  const { bytes, state } = (argument ?? {}) as { bytes?: Uint8Array; state?: string };
  return (bytes ?? state)?.length ?? 0;
}

/** A thread that takes one job at a time, which bounds its memory. */
class Lane {
  private client: Promise<WorkerClient<DecodingWorker>> | undefined;
  private lastJob: Promise<unknown> = Promise.resolve();
  private jobs = 0;
  private isBloated = false;
  private retiring: NodeJS.Timeout | undefined;

  constructor(private readonly startWorker?: StartWorker) {}

  call<Name extends keyof DecodingWorker>(
    method: Name,
    argument: Parameters<DecodingWorker[Name]>[0],
    signal: AbortSignal | undefined,
  ): Promise<ReturnType<DecodingWorker[Name]>> {
    clearTimeout(this.retiring);
    this.jobs++;
    this.isBloated ||= sizeOf(argument) > HUGE.bytes;
    const job = this.lastJob.then(async () => {
      throwIfAborted(signal);
      const client = await this.start();
      return this.withDeadline(client.call(method, argument));
    });
    this.lastJob = job.catch(() => undefined).then(() => this.endJob());
    return job as Promise<ReturnType<DecodingWorker[Name]>>;
  }

  /** Resolves once the thread has loaded its code. A thread that has died is replaced. */
  async start(): Promise<WorkerClient<DecodingWorker>> {
    const running = await this.client?.catch(() => undefined);
    if (running?.isAlive) return running;
    const script = new URL('../decoding-worker.js', import.meta.url);
    const client = new WorkerClient<DecodingWorker>(script, 'decoding', 'internal', this.startWorker);
    this.client = client.call('ping', undefined).then(() => client);
    return this.client;
  }

  async stop(): Promise<void> {
    const stopping = this.client;
    this.client = undefined;
    this.isBloated = false;
    await stopping?.then((client) => client.terminate()).catch(() => undefined);
  }

  private endJob(): void {
    if (--this.jobs === 0 && this.isBloated) this.retiring = setTimeout(() => this.stop(), HUGE.idleMs).unref();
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
