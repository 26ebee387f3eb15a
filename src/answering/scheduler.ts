import { abortable, aborted, onAbort, throwIfAborted } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import { sum } from '../core/probabilities.js';
import { formatCount } from '../core/wording.js';
import type { Step } from '../families/family.js';

export interface Executor<Work extends Step, Result> {
  /** Steps of different tasks share a pass while their tokens fit this. */
  readonly batchTokens: number;
  /** One result for each step. */
  run(steps: readonly Work[]): Promise<Result[]>;
}

/** Steps that run in order. Running the last may add another. */
export interface Task<Work, Result> {
  readonly steps: readonly Work[];
  onResult(result: Result): void;
}

/** A request's place in line. A scan keeps one for all its calls to `run`, and so counts as one long request. */
export interface Ticket {
  readonly arrival: number;
  /** About how much more it will ask for after the current call. */
  tokensToCome: number;
}

interface Progress<Work, Result> extends Task<Work, Result> {
  readonly job: Job<Work, Result>;
  readonly stepsPlanned: number;
  stepsDone: number;
}

interface Job<Work, Result> {
  readonly ticket: Ticket;
  /** The unfinished ones. */
  readonly tasks: Set<Progress<Work, Result>>;
  tokensLeft: number;
  tokensDone: number;
  modelMs: number;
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
  private readonly jobs = new Set<Job<Work, Result>>();
  private arrivals = 0;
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
      const message = `${formatCount(this.capacity)} requests are already waiting, which is the queue's limit; try again when some have finished`;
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

  newTicket(tokensToCome = 0): Ticket {
    return { arrival: this.arrivals++, tokensToCome };
  }

  /**
   * Runs an admitted request's tasks side by side, and resolves with the milliseconds of the passes that they were in.
   * On abort, the steps that have not started are skipped.
   */
  run(tasks: readonly Task<Work, Result>[], signal?: AbortSignal, ticket = this.newTicket()): Promise<number> {
    if (tasks.length === 0) return Promise.resolve(0);
    let stopListening: () => void;
    return new Promise<number>((resolve, reject) => {
      const tokensLeft = sum(tasks.flatMap(({ steps }) => steps.map(({ tokens }) => tokens)));
      const job: Job<Work, Result> = {
        ticket,
        tasks: new Set(),
        tokensLeft,
        tokensDone: 0,
        modelMs: 0,
        resolve,
        reject,
      };
      for (const task of tasks) job.tasks.add({ ...task, job, stepsPlanned: task.steps.length, stepsDone: 0 });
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

  private nextPass(): Progress<Work, Result>[] {
    const waiting: Job<Work, Result>[] = [];
    for (const job of this.jobs) if (waiting.push(job) === LOOKAHEAD) break;
    this.favoursOldest = !this.favoursOldest;
    const rank = ({ ticket, tokensLeft }: Job<Work, Result>): number =>
      this.favoursOldest ? ticket.arrival : tokensLeft + ticket.tokensToCome;
    const pass: Progress<Work, Result>[] = [];
    let tokens = 0;
    for (const job of waiting.sort((a, b) => rank(a) - rank(b))) {
      for (const task of job.tasks) {
        tokens += nextStep(task).tokens;
        if (pass.length > 0 && tokens > this.executor.batchTokens) return pass;
        pass.push(task);
      }
    }
    return pass;
  }

  private async runPass(tasks: readonly Progress<Work, Result>[]): Promise<void> {
    const start = performance.now();
    try {
      const results = await this.executor.run(tasks.map(nextStep));
      const elapsed = performance.now() - start;
      for (const job of new Set(tasks.map((task) => task.job))) job.modelMs += elapsed;
      for (const [index, task] of tasks.entries()) this.advance(task, results[index] as Result);
    } catch (error) {
      const [first, second] = tasks;
      if (first && !second) return this.fail(first.job, error);
      // Only the request at fault should fail, so each is tried alone.
      for (const task of tasks) if (this.jobs.has(task.job)) await this.runPass([task]);
    }
  }

  private advance(task: Progress<Work, Result>, result: Result): void {
    const { job } = task;
    if (!this.jobs.has(job)) return;
    task.onResult(result);
    job.tokensLeft -= nextStep(task).tokens;
    job.tokensDone += nextStep(task).tokens;
    if (++task.stepsDone === task.steps.length) job.tasks.delete(task);
    // A task that has added a step may add more. The longer it has run, the more it is expected to have left.
    else if (task.stepsDone >= task.stepsPlanned) job.tokensLeft = job.tokensDone + nextStep(task).tokens;
    if (job.tasks.size > 0) return;
    this.jobs.delete(job);
    job.resolve(job.modelMs);
  }

  private fail(job: Job<Work, Result>, error: unknown): void {
    this.jobs.delete(job);
    job.reject(error);
  }
}

function nextStep<Work>(task: Progress<Work, unknown>): Work {
  return task.steps[task.stepsDone] as Work;
}
