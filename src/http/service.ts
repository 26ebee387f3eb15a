import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { KevError } from '../core/errors.js';
import { type Sets, serveSets } from '../core/named-sets.js';
import type { LoadOptions } from '../core/options.js';
import { Decider } from '../runtime/decider.js';
import { BodyBudget } from './body/budget.js';
import { DecodingThread } from './body/decoding-thread.js';
import { HTTP_LIMITS } from './limits.js';
import { createMetrics } from './metrics.js';
import type { LogFile } from './request-log/log-file.js';
import { RequestLog } from './request-log/request-log.js';
import { checkSetFits } from './rows/decide-rows.js';
import { ServedModel } from './served-model.js';

const DEFAULT_MAX_QUEUE = 512;
/** V8 would let each thread's heap grow fourfold before it frees the texts of large requests. */
const EARLY_COLLECTION = '--heap-growing-percent=20';

/** What all requests share, from loading to stopping. */
export class Service {
  readonly budget = new BodyBudget();
  readonly decoding = new DecodingThread();
  readonly metrics = createMetrics(() => ({
    isReady: this.whyNotReady() === undefined,
    queued: this.loaded?.decider.queued ?? 0,
    heldBytes: this.budget.heldBytes,
  }));
  private readonly stopper = new AbortController();
  readonly stopping: AbortSignal = this.stopper.signal;
  /** Set after warm-up. */
  loaded: ServedModel | undefined;
  readonly requestLog: RequestLog | undefined;
  private loading: Promise<unknown> | undefined;

  constructor(
    readonly sets: Sets = serveSets(),
    private readonly logFile?: LogFile,
  ) {
    this.requestLog = logFile && new RequestLog(logFile, this.decoding);
  }

  get phase(): 'loading' | 'ready' | 'stopping' {
    if (this.stopping.aborted) return 'stopping';
    return this.loaded ? 'ready' : 'loading';
  }

  load(options: LoadOptions): Promise<void> {
    const loading = this.loadAndWarm(options);
    this.loading = loading.catch(() => undefined);
    return loading;
  }

  /** Lets a request in, or refuses it. One that comes just before the model is ready waits for it. */
  async admit(): Promise<void> {
    if (this.phase === 'loading') {
      await Promise.race([this.loading, sleep(HTTP_LIMITS.loadingWaitMs, undefined, { ref: false })]);
    }
    if (this.phase !== 'ready') throw this.unavailable();
  }

  whyNotReady(): KevError | undefined {
    return this.phase === 'ready' ? this.loaded?.decider.fault : this.unavailable();
  }

  unavailable(): KevError {
    return this.phase === 'stopping'
      ? new KevError('closed', 'the server is stopping; try again, or try another replica')
      : new KevError('busy', 'the model is still loading; try again when /readyz answers 200');
  }

  refuseNewWork(): void {
    this.stopper.abort();
  }

  async close(): Promise<void> {
    await this.loading;
    await Promise.all([this.loaded?.decider.close(), this.decoding.stop(), this.logFile?.close()]);
  }

  private async loadAndWarm({ maxQueue = DEFAULT_MAX_QUEUE, ...rest }: LoadOptions): Promise<void> {
    const options = { ...rest, maxQueue, signal: this.stopping };
    setFlagsFromString(EARLY_COLLECTION);
    const decider = await Decider.load(options);
    const model = new ServedModel(decider, options.overflow, this.metrics);
    try {
      await Promise.all([decider.warmUp(), this.decoding.start()]);
      for (const { name, questions } of this.sets.all) if (questions) await checkSetFits(model, name, questions.json);
    } catch (error) {
      await decider.close();
      throw error;
    }
    this.loaded = model;
  }
}
