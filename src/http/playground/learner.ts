import { asKevError, asRowFault, KevError } from '../../core/errors.js';
import type { Suggestion } from '../../core/labelling.js';
import type { Card } from '../../core/playground.js';
import { answerOf, optionsOf } from '../../labelling/fields.js';
import { type LabelSheet, stateOf } from '../../labelling/label-sheet.js';
import { type LabelledText, LabellingSession, type SessionOptions } from '../../labelling/session.js';
import type { Decider } from '../../runtime/decider.js';
import { type Inbox, type Item, isItem } from './inbox.js';
import type { TableRow } from './read-table.js';

/** The page holds this many rows ahead, so that a key press never waits for the server. */
const ROWS_AHEAD = 12;
const PROGRESS_MS = 300;

export type Answers = Readonly<Record<string, Suggestion>> | KevError;

/** A labelling session over a sheet, with the answers that the page shows. Other rows or questions need a new one. */
export class Learner {
  readonly session: LabellingSession;
  /** Why learning or answering failed. */
  problem: string | undefined;
  /** The latest for each item, which may be a few labels old. */
  private readonly answers = new Map<number, { answers: Answers; round: number }>();
  /** Counts the times that the session has learned. */
  private round = 0;
  private figures = '';
  private isSuggesting = false;
  private answering: { round: number; stopper: AbortController } | undefined;
  private isClosed = false;
  private readonly ids = new Map<LabelledText['state'], string>();

  constructor(
    decider: Decider,
    private readonly inbox: Inbox,
    private readonly sheet: LabelSheet,
    options: Pick<SessionOptions, 'set' | 'columns' | 'maxError' | 'embedder'>,
    private readonly onChange: (hasLearned: boolean) => void,
  ) {
    const labelled = sheet.ids().map((id) => {
      const given = this.optionsAt(id).filter(([, option]) => option !== undefined);
      return { state: this.stateAt(id), labels: Object.fromEntries(given), picked: sheet.pickedAt(id) } as LabelledText;
    });
    this.session = new LabellingSession(decider, {
      ...options,
      states: inbox.items.map(({ state }) => state),
      labelled: labelled.filter(({ labels, picked }) => picked === 'skipped' || Object.keys(labels).length > 0),
      onChange: () => this.learned(undefined),
      onError: (error) => this.learned(error.message),
    });
    void this.suggest();
  }

  /** Tells the session what the sheet now says of a text. */
  follow(id: string, isSkip: boolean): void {
    if (isSkip) this.session.skip(this.stateAt(id));
    else this.session.label(this.stateAt(id), Object.fromEntries(this.optionsAt(id)));
  }

  /** After `follow`: tells the sheet which of its labels count as random. */
  settle(): void {
    for (const id of this.sheet.ids()) if (this.sheet.pickedAt(id) === 'skipped') this.sheet.setPicked(id, 'chosen');
    for (const { state, picked } of this.session.labelled())
      this.sheet.setPicked(this.ids.get(state) as string, picked);
    [this.problem, this.figures] = [undefined, ''];
    // Answers for all rows would hold up the next suggestions, and are about to be out of date.
    this.answering?.stopper.abort();
    this.answering = undefined;
    void this.suggest();
  }

  upcoming(): Card[] {
    return this.session.upcoming(ROWS_AHEAD).map((at) => this.cardOf(this.inbox.items[at] as Item));
  }

  cardOf(row: Item | TableRow, answers = isItem(row) ? this.answers.get(row.at)?.answers : undefined): Card {
    const { line, error } = row;
    if (isItem(row)) return { ...this.cardAt(row.id, answers), line, texts: row.texts };
    return { id: `line ${line}`, line, texts: [], labels: this.sheet.fields.map(() => null), isSkipped: false, error };
  }

  /** For a text that the file may no longer have. */
  cardAt(id: string, answers?: Answers): Card {
    const { sheet } = this;
    const card = {
      id,
      texts: sheet.has(id) ? sheet.textsAt(id) : [],
      labels: sheet.labelsAt(id),
      isSkipped: sheet.pickedAt(id) === 'skipped',
    };
    if (!answers) return card;
    if (answers instanceof KevError) return { ...card, error: answers.message };
    const warning = [...new Set(Object.values(answers).flatMap((each) => each.warning ?? []))].join('; ') || undefined;
    return { ...card, answers: sheet.fields.map((field) => answerOf(field, answers)), warning };
  }

  answersAt({ at }: Item): Answers | undefined {
    return this.answers.get(at)?.answers;
  }

  /** Starts to bring every row's answer up to date. Gives how many rows are. */
  answerAll(): number {
    const { round } = this;
    const stale = this.inbox.items.filter(({ at }) => this.answers.get(at)?.round !== round).map(({ at }) => at);
    if (stale.length > 0 && this.answering?.round !== round && this.session.standing().is_current) {
      this.answering?.stopper.abort();
      const stopper = new AbortController();
      this.answering = { round, stopper };
      this.answer(stale, round, stopper.signal).catch((error) => stopper.signal.aborted || this.failed(error));
    }
    return this.inbox.rows.length - stale.length;
  }

  close(): Promise<void> {
    this.isClosed = true;
    this.answering?.stopper.abort();
    return this.session.close();
  }

  private async answer(items: readonly number[], round: number, signal: AbortSignal): Promise<void> {
    let [done, toldAt] = [0, performance.now()];
    for await (const each of this.session.answers(items, signal)) {
      signal.throwIfAborted();
      this.answers.set(items[done++] as number, { answers: each instanceof KevError ? each : each.answers, round });
      if (done < items.length && performance.now() - toldAt < PROGRESS_MS) continue;
      toldAt = performance.now();
      this.onChange(false);
    }
  }

  /** Rows that have no suggestion come before those whose suggestion is out of date. */
  private async suggest(): Promise<void> {
    if (this.isSuggesting) return;
    this.isSuggesting = true;
    try {
      while (!this.isClosed) {
        const { round } = this;
        const rows = this.session.upcoming(ROWS_AHEAD);
        const at =
          rows.find((row) => !this.answers.has(row)) ?? rows.find((row) => this.answers.get(row)?.round !== round);
        if (at === undefined) break;
        this.answers.set(at, { answers: await this.session.suggest(at).catch(asRowFault), round });
        this.onChange(false);
      }
    } catch (error) {
      this.failed(error);
    }
    this.isSuggesting = false;
  }

  private learned(problem: string | undefined): void {
    if (this.isClosed) return;
    // A new point on the curve changes no answer.
    const figures = JSON.stringify(this.session.standing(), (name, value) => (name === 'curve' ? undefined : value));
    const hasLearned = figures !== this.figures;
    this.figures = figures;
    if (hasLearned) this.round++;
    this.problem ??= problem;
    this.onChange(hasLearned);
    void this.suggest();
  }

  private failed(error: unknown): void {
    this.problem = asKevError(error).message;
    if (!this.isClosed) this.onChange(false);
  }

  private optionsAt(id: string) {
    const labels = this.sheet.labelsAt(id);
    return this.sheet.fields.flatMap((field, at) => optionsOf(field, labels[at] ?? null));
  }

  private stateAt(id: string): LabelledText['state'] {
    const state = this.inbox.byId.get(id)?.state ?? stateOf(this.sheet.textsAt(id));
    this.ids.set(state, id);
    return state;
  }
}
