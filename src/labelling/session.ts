import { throwIfAborted } from '../core/abort.js';
import { asKevError, KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import type { OptionLabel, Standing, Suggestion } from '../core/labelling.js';
import { argmax, softmax } from '../core/probabilities.js';
import type { QuestionSet } from '../core/question-set.js';
import type { Decider } from '../runtime/decider.js';
import { type Classifier, needsReview, type Prediction, predict } from '../teaching/classifier.js';
import { CUT_WARNING } from '../teaching/taught-answers.js';
import { Curve } from './curve.js';
import { LabelBook, type LabelChanges, type LabelledText } from './label-book.js';
import { type ModelReading, type ReadText, RowReader } from './row-reader.js';
import { standingOf } from './standing.js';
import { taughtJson, withThreshold } from './taught-json.js';
import { checkDistinct, MOST_ROWS, tooManyRows } from './teach.js';
import { type TrainedQuestion, train, UNLABELLED_SAMPLE } from './train.js';

export type { LabelledText };

export interface SessionOptions {
  readonly set: QuestionSet;
  /** Those that the states were made from, as `--column` takes them. The taught file records them. */
  readonly columns?: readonly string[] | undefined;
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

/** What was learned from the labels at one moment. */
interface Snapshot {
  readonly labelled: readonly LabelledText[];
  readonly trained: readonly TrainedQuestion[];
}

/** With more earlier labels than this, the first figures do not wait for the model to read them. */
const QUICK_START_LABELS = 40;

/** One sitting with an inbox: it offers rows, takes labels, and learns from them in the background. */
export class LabellingSession {
  private readonly book: LabelBook;
  private readonly reader: RowReader;
  private readonly curve = new Curve();
  private readonly closing = new AbortController();
  private maxError: number;
  private latest: Snapshot;
  private failure: KevError | undefined;
  /** The labels have changed since learning last began. */
  private isStale = false;
  /** Ends when the figures are current. */
  private learning: Promise<void> | undefined;
  /** Fills in the curve, while there is nothing else to learn. */
  private filling: { readonly stop: AbortController; readonly done: Promise<void> } | undefined;

  constructor(
    private readonly decider: Decider,
    private readonly options: SessionOptions,
  ) {
    const { set, states, labelled = [] } = options;
    checkDistinct(set.rendered);
    if (labelled.length > MOST_ROWS) throw tooManyRows();
    this.book = new LabelBook([...set.questions.keys()], states, labelled);
    this.reader = RowReader.of(decider, options.embedder);
    this.maxError = options.maxError;
    this.latest = {
      labelled: [],
      trained: set.rendered.map((question) => ({ question, examples: [], learned: undefined })),
    };
    this.relearn();
  }

  /** The next rows to label, in random order. Copies of a text are offered once. */
  upcoming(count: number): number[] {
    return this.book.upcoming(count);
  }

  /** The state need not be among the rows. */
  label(state: JsonValue, labels: LabelChanges): void {
    this.book.label(state, labels);
    this.relearn();
  }

  /** Passes over the next row. Any other is left as it is. */
  skip(state: JsonValue): void {
    this.book.skip(state);
    this.relearn();
  }

  /** Takes back the last label or skip, and gives its row. */
  undo(): number | undefined {
    const row = this.book.undo();
    this.relearn();
    return row;
  }

  /** Oldest first. A later session carries on from these. */
  labelled(): LabelledText[] {
    return this.book.all();
  }

  labelsOf(row: number): LabelledText | undefined {
    return this.book.at(row);
  }

  setMaxError(rate: number): void {
    this.maxError = rate;
    this.options.onChange?.();
  }

  /** From what has been learned so far. It never waits for learning. */
  async suggest(row: number): Promise<Record<string, Suggestion>> {
    const [suggestions] = await this.suggestAll([row], this.classifiers());
    if (suggestions instanceof KevError) throw suggestions;
    return suggestions as Record<string, Suggestion>;
  }

  standing(): Standing {
    const rows = this.options.states.length;
    const questions = this.latest.trained.map((trained) => {
      const curve = this.curve.points(trained, this.maxError);
      return [trained.question.id, { ...standingOf(trained, this.maxError, rows), curve }] as const;
    });
    return {
      rows,
      labelled: this.labelled().filter(({ labels }) => Object.keys(labels).length > 0).length,
      max_error: this.maxError,
      is_current: !this.learning && !this.failure,
      questions: Object.fromEntries(questions),
    };
  }

  /** The standing, once the newest labels have been learned. */
  async settled(): Promise<Standing> {
    await this.current();
    return this.standing();
  }

  /** Each row's final answer, in order, or why it has none. */
  async *answers(
    rows: readonly number[] = [...this.options.states.keys()],
    signal?: AbortSignal,
  ): AsyncGenerator<RowAnswers | KevError> {
    await this.current();
    const classifiers = this.classifiers();
    for (let start = 0; start < rows.length; start += this.reader.rowsAtOnce) {
      throwIfAborted(signal);
      const chunk = rows.slice(start, start + this.reader.rowsAtOnce);
      for (const [at, suggestions] of (await this.suggestAll(chunk, classifiers)).entries()) {
        yield suggestions instanceof KevError
          ? suggestions
          : finalAnswers(suggestions, this.book.at(chunk[at] as number));
      }
    }
  }

  /** The labels that a classifier which never saw them contradicts most surely. */
  async doubtful(count: number): Promise<DoubtfulLabel[]> {
    const doubts = (await this.current()).trained.flatMap(({ question, examples, learned }) =>
      (learned?.heldOut ?? []).flatMap(({ logits }, at) => {
        const { state, label } = examples[at] as (typeof examples)[number];
        const suggestion = suggestionOf(logits, true);
        const sureness = suggestion.probabilities[suggestion.option] as number;
        if (suggestion.option === label || sureness <= 0.5) return [];
        return { sureness, doubt: { state, question: question.id, label, suggestion } };
      }),
    );
    const surest = doubts.sort((a, b) => b.sureness - a.sureness).slice(0, count);
    return surest.map(({ doubt }) => ({ ...doubt, row: this.book.rowOf(doubt.state) }));
  }

  /** The taught file's text. Undefined while there are too few labels to teach from. */
  async taughtJson(): Promise<string | undefined> {
    const snapshot = await this.current();
    if (snapshot.trained.every(({ learned }) => !learned)) return undefined;
    const { set, columns } = this.options;
    return taughtJson(this.reader, { ...snapshot, set, columns, maxError: this.maxError });
  }

  /** Stops the learning. The model stays open. */
  async close(): Promise<void> {
    this.closing.abort();
    this.filling?.stop.abort();
    await Promise.all([this.learning, this.filling?.done]);
  }

  private async current(): Promise<Snapshot> {
    while (this.learning) await this.learning;
    if (this.closing.signal.aborted) throw new KevError('closed', 'the labelling session is closed; start another');
    if (this.failure) throw this.failure;
    return this.latest;
  }

  private relearn(): void {
    this.isStale = true;
    this.filling?.stop.abort();
    this.learning ??= this.learn();
  }

  private async learn(): Promise<void> {
    const { signal } = this.closing;
    try {
      // Labels that come in one go are learned together.
      await new Promise(setImmediate);
      if (this.latest.labelled.length === 0 && this.labelled().length > QUICK_START_LABELS) {
        this.latest = await this.train(this.labelled(), signal, true);
        this.options.onChange?.();
      }
      while (this.isStale) {
        this.isStale = false;
        this.latest = await this.train(this.labelled(), signal);
        this.curve.keep(this.latest.labelled.length, this.latest.trained);
        if (this.isStale) this.options.onChange?.();
      }
      this.failure = undefined;
    } catch (error) {
      this.failure = asKevError(error);
    }
    this.learning = undefined;
    if (signal.aborted) return;
    if (this.failure) this.options.onError?.(this.failure);
    else {
      const stop = new AbortController();
      // The curve is only a picture, and the next label tries again.
      this.filling = { stop, done: this.fillCurve(stop.signal).catch(() => undefined) };
    }
    this.options.onChange?.();
  }

  private async fillCurve(signal: AbortSignal): Promise<void> {
    const { labelled } = this.latest;
    for (const size of this.curve.missing(labelled.length)) {
      this.curve.keep(size, (await this.train(labelled.slice(0, size), signal)).trained);
      this.options.onChange?.();
    }
  }

  private async train(labelled: readonly LabelledText[], signal: AbortSignal, skipsModel = false): Promise<Snapshot> {
    const { set, states } = this.options;
    const unlabelled = this.upcoming(UNLABELLED_SAMPLE).map((row) => states[row] as JsonValue);
    const work = () => train(this.reader, set, labelled, { unlabelled, skipsModel, signal });
    return { labelled, trained: await this.decider.admit(work, signal) };
  }

  private classifiers(): (Classifier | undefined)[] {
    return this.latest.trained.map(({ learned }) => learned && withThreshold(learned, this.maxError));
  }

  private suggestAll(rows: readonly number[], classifiers: readonly (Classifier | undefined)[]) {
    const { set, states: all } = this.options;
    const asked = set.rendered.filter((_, at) => classifiers[at]?.usesModel ?? true);
    const suggestOne = async (state: JsonValue, text: ReadText | KevError) => {
      if (text instanceof KevError) return text;
      const [ofModel = []] = await this.reader.modelAnswers([state], set, asked);
      const entries = set.rendered.map(
        (question, at) => [question.id, suggest(classifiers[at], text, ofModel[asked.indexOf(question)])] as const,
      );
      return Object.fromEntries(entries);
    };
    return this.decider.admit(async () => {
      const states = rows.map((row) => all[row] as JsonValue);
      const texts = await this.reader.features(states);
      return Promise.all(texts.map((text, at) => suggestOne(states[at] as JsonValue, text)));
    });
  }
}

function suggestionOf(logits: Prediction['logits'], review: boolean, warning?: string): Suggestion {
  return { option: argmax(logits), probabilities: softmax(logits), review, ...(warning && { warning }) };
}

/** As the taught file would answer. */
function suggest(classifier: Classifier | undefined, text: ReadText, model: ModelReading | undefined): Suggestion {
  const warning = text.isCut || model?.isCut ? CUT_WARNING : model?.warning;
  if (!classifier) return suggestionOf(model?.untaughtLogits ?? [], true, warning);
  const prediction = predict(classifier, text, model?.logits);
  const review = text.isCut || !!model?.isPartlyRead || needsReview(classifier.threshold, prediction);
  return suggestionOf(prediction.logits, review, warning);
}

/** A skipped row needs a person, however sure its answers are. */
function finalAnswers(suggestions: Record<string, Suggestion>, text: LabelledText | undefined): RowAnswers {
  const answers = Object.entries(suggestions).map(([id, suggestion]) => {
    if (text && Object.hasOwn(text.labels, id))
      return [id, { ...suggestion, review: false, label: text.labels[id] }] as const;
    return [id, { ...suggestion, review: suggestion.review || text?.picked === 'skipped' }] as const;
  });
  return { answers: Object.fromEntries(answers), needsPerson: answers.some(([, { review }]) => review) };
}
