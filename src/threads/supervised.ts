import { type ErrorCode, KevError } from '../core/errors.js';
import { WorkerClient } from './client.js';
import type { Methods, StartWorker } from './messages.js';

/** A worker that loads something once, and frees it before its thread ends. */
export type Loadable = Methods & {
  load(options: never, signal: AbortSignal): unknown;
  unload(argument: undefined): unknown;
};

export interface WorkerPlan<Api extends Loadable> {
  readonly script: URL;
  readonly name: string;
  readonly deathCode: ErrorCode;
  readonly options: Parameters<Api['load']>[0];
  /** For a worker that is neither a thread nor a Node child process. */
  readonly start?: StartWorker;
  /** Throws if a new worker would not load what the first one did. It is called before and after a restart. */
  readonly checkRestart?: (() => void) | undefined;
}

type Loaded<Api extends Loadable> = Awaited<ReturnType<Api['load']>>;

/** Keeps a loaded worker available: when its thread dies, the calls in flight fail and the next one starts another. */
export class SupervisedWorker<Api extends Loadable> {
  private restarting: Promise<void> | undefined;
  private closing: Promise<void> | undefined;
  private readonly admitted = new Set<Promise<unknown>>();

  private constructor(
    private readonly plan: WorkerPlan<Api>,
    private client: WorkerClient<Api>,
    readonly loaded: Loaded<Api>,
  ) {}

  static async start<Api extends Loadable>(
    plan: WorkerPlan<Api>,
    signal?: AbortSignal,
  ): Promise<SupervisedWorker<Api>> {
    const { client, loaded } = await launch(plan, signal);
    return new SupervisedWorker(plan, client, loaded);
  }

  call<Name extends keyof Api & string>(
    method: Name,
    argument: Parameters<Api[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    if (this.closing) return Promise.reject(new KevError('closed', 'the model is closed; load it again'));
    const send = (): Promise<Awaited<ReturnType<Api[Name]>>> => this.client.call(method, argument, signal);
    const result = this.client.isAlive ? send() : this.restart().then(send);
    const settled: Promise<unknown> = result.catch(() => undefined).then(() => this.admitted.delete(settled));
    this.admitted.add(settled);
    return result;
  }

  /** Refuses new calls, waits for admitted ones, then ends the thread. Repeatable. */
  close(): Promise<void> {
    this.closing ??= Promise.all(this.admitted).then(async () => {
      if (this.client.isAlive) await this.client.call('unload', undefined).catch(() => undefined);
      await this.client.terminate();
    });
    return this.closing;
  }

  private restart(): Promise<void> {
    this.restarting ??= launch(this.plan, undefined, this.plan.checkRestart)
      .then(({ client }) => {
        this.client = client;
      })
      .finally(() => {
        this.restarting = undefined;
      });
    return this.restarting;
  }
}

async function launch<Api extends Loadable>(
  { script, name, deathCode, options, start }: WorkerPlan<Api>,
  signal?: AbortSignal,
  check?: () => void,
): Promise<{ client: WorkerClient<Api>; loaded: Loaded<Api> }> {
  check?.();
  const client = new WorkerClient<Api>(script, name, deathCode, start);
  try {
    return { client, loaded: await client.call('load', options, signal).finally(check) };
  } catch (error) {
    await client.terminate();
    throw error;
  }
}
