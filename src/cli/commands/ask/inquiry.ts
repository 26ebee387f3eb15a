import { asRowFault, KevError } from '../../../core/errors.js';
import { wholeRequest, writeJson } from '../../../core/json/write.js';
import { FOREIGN_STATE, foreignRows } from '../../../core/language.js';
import { formatCount } from '../../../core/wording.js';
import { notice } from '../../../loading/notice.js';
import { openStdout, reportFailure, type Write } from '../../output.js';
import { type SharedFlags, STATUS, serverOf } from './flags.js';
import type { Asked } from './questions.js';
import type { Answerer, Notify, Result } from './result.js';

const FAULTS_SHOWN = 10;
const UNPRINTED_MARKS_SHOWN = 10;
const NOTICES_SHOWN = 100;

/** Says each thing once, however many states bring it up. */
export function noticeOnce(): Notify {
  const said = new Set<string>();
  return (message, place) => {
    if (said.has(message) || said.size > NOTICES_SHOWN) return;
    said.add(message);
    if (said.size > NOTICES_SHOWN) notice(`further warnings are not shown, after these ${NOTICES_SHOWN}`);
    else notice(place === undefined ? message : `${message} (first at ${place})`);
  };
}

/** One run of ask or grep: the same questions for each state, to a model here or a server, and the tally of trouble. */
export class Inquiry {
  private readonly questionsJson: string;
  private opening: Promise<{ answerer: Answerer; write: Write }> | undefined;
  private emptyState: Promise<Result> | undefined;
  private answered = 0;
  private faults = 0;
  private foreign = 0;
  private marks = 0;
  private unprintedMarks = 0;
  private cuts = 0;
  private hasLostOutput = false;

  /** `hasOneState` lets the model load for a quick start. */
  constructor(
    private readonly asked: Asked,
    private readonly flags: SharedFlags,
    private readonly notify: Notify,
    private readonly hasOneState = false,
  ) {
    this.questionsJson = writeJson(asked.questions);
  }

  /** Fails now if no state could be answered. */
  async check(): Promise<void> {
    await (await this.open()).answerer.check(this.questionsJson);
  }

  /** Gives a state's own fault, and throws any that the other states would share. */
  async answer(state: string, signal: AbortSignal): Promise<Result | KevError> {
    const request = { state, questions: this.questionsJson };
    const { answerer } = await this.open(this.hasOneState ? wholeRequest(request) : undefined);
    const outcome = await answerer.answer(request, signal).catch(asRowFault);
    if (outcome instanceof KevError) {
      // If an empty state fails too, the fault is in the questions.
      this.emptyState ??= answerer.answer({ ...request, state: '""' }, signal);
      await this.emptyState;
    }
    return outcome;
  }

  /** Takes each outcome in the input's order, says what matters in it, and tells whether it is an answer. */
  accept(outcome: Result | KevError, place: string): outcome is Result {
    if (outcome instanceof KevError) {
      const message = outcome.code === 'file_unreadable' ? outcome.message : `${place}: ${outcome.message}`;
      if (++this.faults <= FAULTS_SHOWN) reportFailure(new KevError(outcome.code, message));
      return false;
    }
    this.answered++;
    for (const warning of outcome.warnings ?? [])
      this.notify(`warning: ${warning}`, this.hasOneState ? undefined : place);
    if (outcome.truncated && this.cuts++ === 0) {
      const remedy = this.flags.load.overflow === 'truncate' ? '; --overflow scan reads all of it' : '';
      notice(`warning: ${place} was truncated, so only a part was read${remedy}`);
    }
    if (outcome.warnings?.includes(FOREIGN_STATE)) this.foreign++;
    if (Object.values(outcome.answers).some(({ review }) => review)) this.marks++;
    return true;
  }

  /** For a review mark that standard output has no place for. Of states that are not printed, only a few are named. */
  sayReview(place: string, answer: string, isPrinted = false): void {
    if (isPrinted || this.unprintedMarks++ < UNPRINTED_MARKS_SHOWN)
      notice(`review: ${place}: check the answer ${answer}`);
  }

  /** Resolves to false once nobody reads any more. */
  async write(output: string | Uint8Array): Promise<boolean> {
    this.hasLostOutput ||= !(await (await this.open()).write(output));
    return !this.hasLostOutput;
  }

  /** A no needs every state to have been answered. As in grep, a quiet yes stands whatever else went wrong. */
  status(isYes: boolean): number {
    if (isYes && this.flags.quiet) return STATUS.yes;
    if (this.faults > 0) return STATUS.trouble;
    if (isYes) return STATUS.yes;
    return this.hasLostOutput ? STATUS.trouble : STATUS.no;
  }

  async close(): Promise<void> {
    if (this.faults > FAULTS_SHOWN) notice(`${formatCount(this.faults - FAULTS_SHOWN)} more could not be answered`);
    if (this.cuts > 1) notice(`warning: ${formatCount(this.cuts)} were truncated in all`);
    if (this.foreign > 1) notice(`warning: ${foreignRows(this.foreign, this.answered, 'text')}`);
    if (this.marks > 0 && this.answered > 1)
      notice(`review: ${formatCount(this.marks)} of ${formatCount(this.answered)} texts should be checked by a person`);
    await (await this.opening?.catch(() => undefined))?.answerer.close();
  }

  /** At the first need, so that a mistyped path costs no download. */
  private open(onlyRequest?: string): NonNullable<Inquiry['opening']> {
    const { asked, flags, notify } = this;
    this.opening ??= (async () => {
      const server = serverOf(flags);
      const write = await openStdout(server ? { engine: 'portable' } : flags.load);
      const answerer = server
        ? await (await import('./remote.js')).connect(server, asked, flags)
        : await (await import('./local.js')).load(asked, flags.load, notify, onlyRequest);
      return { answerer, write };
    })();
    return this.opening;
  }
}
