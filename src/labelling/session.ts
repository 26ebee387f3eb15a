import { asRowFault, KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import type { OptionLabel, Standing, Suggestion } from '../core/labelling.js';
import { argmax } from '../core/probabilities.js';
import { type QuestionSet, requestJson } from '../core/question-set.js';
import type { Decider } from '../runtime/decider.js';
import { type LabelledState, type TeachingResult, teach } from '../teaching/teacher.js';
import { LabelBook, type LabelChanges, type LabelledText } from './label-book.js';

export type { LabelledText };

export interface SessionOptions {
  /** Its `columns` go into the taught file. */
  readonly set: QuestionSet;
  readonly states: readonly JsonValue[];
  /** From earlier sittings, oldest first. Their texts need not be among `states`. */
  readonly labelled?: readonly LabelledText[] | undefined;
  readonly maxError: number;
  readonly embedder?: string | undefined;
  /** Hears that `standing()` has changed. */
  readonly onChange?: (() => void) | undefined;
  /** Hears why learning failed. The next label tries again. */
  readonly onError?: ((error: KevError) => void) | undefined;
}

export interface RowAnswers {
  /** By question id. A label is the final answer where there is one. */
  readonly answers: Readonly<Record<string, Suggestion & { readonly label?: OptionLabel }>>;
  readonly needsPerson: boolean;
}

export interface DoubtfulLabel {
  readonly state: JsonValue;
  /** Undefined for a text that is no longer among the rows. */
  readonly row: number | undefined;
  readonly question: string;
  readonly label: OptionLabel;
  /** From a classifier that never saw this text. */
  readonly suggestion: Suggestion;
}

/** One sitting with an inbox: it offers rows, takes labels, and learns from them in the background. */
export class LabellingSession {
  private readonly book: LabelBook;
  private maxError: number;
  private result: TeachingResult | undefined;
  private learning: Promise<void> | undefined;
  private isStale = false;

  constructor(
    private readonly decider: Decider,
    private readonly options: SessionOptions,
  ) {
    this.book = new LabelBook([...options.set.questions.keys()], options.states, options.labelled ?? []);
    this.maxError = options.maxError;
    this.relearn();
  }

  upcoming(count: number): number[] {
    return this.book.upcoming(count);
  }

  label(state: JsonValue, labels: LabelChanges): void {
    this.book.label(state, labels);
    this.relearn();
  }

  skip(state: JsonValue): void {
    this.book.skip(state);
    this.relearn();
  }

  undo(): number | undefined {
    const row = this.book.undo();
    this.relearn();
    return row;
  }

  labelled(): LabelledText[] {
    return this.book.all();
  }

  labelsOf(row: number): LabelledText | undefined {
    return this.book.at(row);
  }

  setMaxError(rate: number): void {
    this.maxError = rate;
    this.relearn();
  }

  async suggest(row: number): Promise<Record<string, Suggestion>> {
    const json = requestJson(this.options.states[row] ?? '', writeJson(this.options.set.questions));
    const { questions } = await this.decider.decide(json, { overflow: 'truncate' });
    return Object.fromEntries(
      questions.map(({ id, probabilities }) => [id, { option: argmax(probabilities), probabilities, review: true }]),
    );
  }

  standing(): Standing {
    const questions = this.options.set.rendered.map(({ id }) => {
      const { rows: labels = 0, after: accuracy = null, automation } = this.result?.questions[id] ?? {};
      const automated = automation?.share ?? 0;
      const figures = { labels, evidence: labels, accuracy, automated, error_bound: automation?.error_bound ?? null };
      const curve = accuracy === null ? [] : [{ labels, accuracy, automated }];
      const sentence = `${Math.round(100 * automated)}% of your rows can be automated.`;
      return [id, { ...figures, alternative: null, outlook: { kind: 'level' }, sentence, curve }] as const;
    });
    return {
      rows: this.options.states.length,
      labelled: this.labelled().filter(({ labels }) => Object.keys(labels).length > 0).length,
      max_error: this.maxError,
      is_current: !this.learning,
      questions: Object.fromEntries(questions),
    };
  }

  async settled(): Promise<Standing> {
    await this.learning;
    return this.standing();
  }

  async *answers(
    rows: readonly number[] = [...this.options.states.keys()],
    _signal?: AbortSignal,
  ): AsyncGenerator<RowAnswers | KevError> {
    for (const row of rows) {
      const suggestions = await this.suggest(row).catch(asRowFault);
      if (suggestions instanceof KevError) yield suggestions;
      else {
        const labels = this.book.at(row)?.labels ?? {};
        const entries = Object.entries(suggestions).map(([id, each]) => [id, { ...each, label: labels[id] }] as const);
        yield {
          answers: Object.fromEntries(entries),
          needsPerson: entries.some(([, { label }]) => label === undefined),
        };
      }
    }
  }

  async doubtful(_count: number): Promise<DoubtfulLabel[]> {
    return [];
  }

  /** Undefined while there are too few labels to teach from. */
  async taughtJson(): Promise<string | undefined> {
    await this.learning;
    return this.result?.json;
  }

  async close(): Promise<void> {
    this.isStale = false;
    await this.learning;
  }

  private relearn(): void {
    this.isStale = true;
    this.learning ??= this.learn().finally(() => {
      this.learning = undefined;
      this.options.onChange?.();
    });
  }

  private async learn(): Promise<void> {
    const { set } = this.options;
    async function* examples(texts: readonly LabelledText[]): AsyncGenerator<LabelledState> {
      for (const { state, labels: given } of texts) {
        const labels = set.rendered.flatMap((question) => {
          const label = given[question.id];
          return typeof label === 'number' ? [{ question, label }] : [];
        });
        if (labels.length > 0) yield { state, questions: set.questions, labels, onRead: () => undefined };
      }
    }
    while (this.isStale) {
      this.isStale = false;
      const options = { maxError: this.maxError, overflow: 'truncate' } as const;
      this.result = await teach(this.decider, set, examples(this.labelled()), options).catch(() => undefined);
    }
  }
}
