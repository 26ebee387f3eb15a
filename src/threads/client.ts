import { onAbort } from '../core/abort.js';
import { type ErrorCode, KevError } from '../core/errors.js';
import { oneLine } from '../core/wording.js';
import type { Methods, Reply, StartWorker, Transport } from './messages.js';
import { startWorker } from './transport.js';

interface Pending {
  resolve(result: unknown): void;
  reject(error: KevError): void;
}

/** One worker and the calls in flight to it. While idle it does not keep the process alive. */
export class WorkerClient<Api extends Methods> {
  onProgress: ((share: number) => void) | undefined;
  private readonly worker: Transport;
  private readonly pending = new Map<number, Pending>();
  private nextId = 0;
  private death: KevError | undefined;

  /** `deathCode` is the code of the error that calls get when the thread ends under them. */
  constructor(script: URL, name: string, deathCode: ErrorCode, start: StartWorker = startWorker) {
    const die = (reason: string): void => {
      this.death ??= new KevError(
        deathCode,
        `the ${name} worker stopped (${oneLine(reason)}); try again, and it is restarted`,
      );
      for (const call of this.pending.values()) call.reject(this.death);
      this.pending.clear();
      this.worker.setBusy(false);
    };
    this.worker = start(script, name, {
      onReply: (reply) => ('share' in reply ? this.onProgress?.(reply.share) : this.settle(reply)),
      onEnd: die,
    });
    this.worker.setBusy(false);
  }

  get isAlive(): boolean {
    return this.death === undefined;
  }

  /** An abort is passed on to the method, which decides when to stop. */
  async call<Name extends keyof Api & string>(
    method: Name,
    argument: Parameters<Api[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    if (this.death) throw this.death;
    const id = this.nextId++;
    this.worker.send({ id, method, argument });
    this.worker.setBusy(true);
    const stopListening = onAbort(signal, () => this.worker.send({ id, abort: true }));
    try {
      return (await new Promise((resolve, reject) => this.pending.set(id, { resolve, reject }))) as Awaited<
        ReturnType<Api[Name]>
      >;
    } finally {
      stopListening();
    }
  }

  terminate(): Promise<void> {
    return this.worker.terminate();
  }

  private settle(reply: Reply): void {
    const call = this.pending.get(reply.id);
    this.pending.delete(reply.id);
    if (this.pending.size === 0) this.worker.setBusy(false);
    if (reply.error)
      call?.reject(new KevError(reply.error.code, reply.error.message, { details: reply.error.details }));
    else call?.resolve(reply.result);
  }
}
