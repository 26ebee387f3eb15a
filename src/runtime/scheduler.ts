import { abortable, aborted, onAbort, throwIfAborted } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import { grouped } from '../core/wording.js';
import type { Step } from '../families/family.js';

export interface Executor<Work extends Step, Result> {
  /** Steps of different requests share a pass while their tokens fit this. */
  readonly batchTokens: number;
  /** One result for each step. */
  run(steps: readonly Work[]): Promise<Result[]>;
}

interface Waiting<Work, Result> {
  readonly steps: readonly Work[];
  readonly stepsPlanned: number;
  stepsDone: number;
  tokensDone: number;
  tokensLeft: number;
  modelMs: number;
  onResult(result: Result): void;
  resolve(modelMs: number): void;
  reject(error: unknown): void;
}

/** How far into the queue a pass looks for short requests, which keeps picking cheap when thousands wait. */
const LOOKAHEAD = 512;

/**
 * The bounded queue in front of a model. One pass runs at a time. Passes alternate between the oldest request and
 * the one with least left to do, so a long request neither starves short ones nor is starved by them.
 */
export class Scheduler<Work extends Step, Result> {
  private readonly admitted = new Set<Promise<unknown>>();
  /** The admitted requests whose callers have not aborted. */
  private readonly awaited = new Set<Promise<unknown>>();
  /** In order of arrival. */
  private readonly jobs = new Set<Waiting<Work, Result>>();
  private working: Promise<void> | undefined;
  private favoursOldest = false;
  private isClosed = false;

  constructor(
    private readonly executor: Executor<Work, Result>,
    private readonly capacity: number,
  ) {}

  /** Requests whose work has not ended, even if their callers have left. */
  get size(): number {
    return this.admitted.size;
  }

  /** Holds one place in the queue for the whole of `request`, its tokenizing included. */
  async admit<Answer>(request: () => Promise<Answer>, signal?: AbortSignal): Promise<Answer> {
    if (this.isClosed) throw new KevError('closed', 'the model is closed; load it again');
    throwIfAborted(signal);
    // An abort frees its place at once. Its tokenizing takes a moment to stop, so that too is bounded.
    if (this.awaited.size >= this.capacity || this.admitted.size >= 2 * this.capacity) {
      const message = `${grouped(this.capacity)} requests are already waiting, which is the queue's limit; try again when some have finished`;
      throw new KevError('busy', message, { details: { limit: 'maxQueue', maximum: this.capacity } });
    }
    const answer = request();
    this.admitted.add(answer);
    this.awaited.add(answer);
    const stopListening = onAbort(signal, () => this.awaited.delete(answer));
    const leave = (): void => {
      stopListening();
      this.admitted.delete(answer);
      this.awaited.delete(answer);
    };
    answer.then(leave, leave);
    return abortable(answer, signal);
  }

  /**
   * Runs an admitted request's steps in order, and resolves with the milliseconds of the passes that they were in.
   * On abort, the steps that have not started are skipped.
   */
  run(steps: readonly Work[], signal: AbortSignal | undefined, onResult: (result: Result) => void): Promise<number> {
    let stopListening: () => void;
    return new Promise<number>((resolve, reject) => {
      const tokensLeft = steps.reduce((total, step) => total + step.tokens, 0);
      const counts = { stepsPlanned: steps.length, stepsDone: 0, tokensDone: 0, tokensLeft };
      const job: Waiting<Work, Result> = { steps, ...counts, modelMs: 0, onResult, resolve, reject };
      this.jobs.add(job);
      stopListening = onAbort(signal, () => this.fail(job, aborted(signal as AbortSignal)));
      if (this.jobs.size > 0) this.working ??= this.work();
    }).finally(() => stopListening());
  }

  /** Refuses new requests and waits for the admitted ones. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled(this.admitted);
    await this.working;
  }

  private async work(): Promise<void> {
    do await this.runPass(this.nextPass());
    while (this.jobs.size > 0);
    this.working = undefined;
    // The same work then gets the same passes, whatever came before it.
    this.favoursOldest = false;
  }

  private nextPass(): Waiting<Work, Result>[] {
    const waiting: Waiting<Work, Result>[] = [];
    for (const job of this.jobs) if (waiting.push(job) === LOOKAHEAD) break;
    this.favoursOldest = !this.favoursOldest;
    if (!this.favoursOldest) waiting.sort((a, b) => a.tokensLeft - b.tokensLeft);
    let tokens = 0;
    return waiting.filter((job, index) => {
      tokens += nextStep(job).tokens;
      return index === 0 || tokens <= this.executor.batchTokens;
    });
  }

  private async runPass(jobs: readonly Waiting<Work, Result>[]): Promise<void> {
    const start = performance.now();
    try {
      const results = await this.executor.run(jobs.map(nextStep));
      const elapsed = performance.now() - start;
      for (const [index, job] of jobs.entries()) this.advance(job, results[index] as Result, elapsed);
    } catch (error) {
      const [first, second] = jobs;
      if (first && !second) return this.fail(first, error);
      // Only the request at fault should fail, so each is tried alone.
      for (const job of jobs) if (this.jobs.has(job)) await this.runPass([job]);
    }
  }

  private advance(job: Waiting<Work, Result>, result: Result, elapsed: number): void {
    if (!this.jobs.has(job)) return;
    job.onResult(result);
    const done = nextStep(job).tokens;
    job.tokensLeft -= done;
    job.modelMs += elapsed;
    if (++job.stepsDone < job.steps.length) {
      // A request that has added a step may add more. The longer it has run, the more it is expected to have left.
      job.tokensDone += done;
      if (job.stepsDone >= job.stepsPlanned) job.tokensLeft = job.tokensDone + nextStep(job).tokens;
      return;
    }
    this.jobs.delete(job);
    job.resolve(job.modelMs);
  }

  private fail(job: Waiting<Work, Result>, error: unknown): void {
    this.jobs.delete(job);
    job.reject(error);
  }
}

function nextStep<Work>(job: Waiting<Work, unknown>): Work {
  return job.steps[job.stepsDone] as Work;
}
