import { KevError } from '../core/errors.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import type { OptionLabel, Picked } from '../core/labelling.js';
import { limitExceeded } from '../core/limits.js';
import type { TaughtQuestion, TeachOptions } from '../core/options.js';
import type { QuestionSet } from '../core/question-set.js';
import { render } from '../core/render.js';
import type { RenderedQuestion } from '../core/request.js';
import { formatCount, quote } from '../core/wording.js';
import { DEFAULT_EMBEDDER } from '../embedders/index.js';
import type { Decider } from '../runtime/decider.js';
import { inOrder } from '../runtime/in-order.js';
import { meaningOf } from '../teaching/taught-file.js';
import { automationOf } from '../teaching/threshold.js';
import { needsMultilingual } from '../tokenizer/language.js';
import { type LabelledText, merged } from './label-book.js';
import { Sample } from './picker.js';
import { RowReader } from './row-reader.js';
import { standingOf } from './standing.js';
import { taughtJson } from './taught-json.js';
import { shortfallOf, type TrainedQuestion, train, UNLABELLED_SAMPLE } from './train.js';

export const MOST_ROWS = 50_000;
const LANGUAGE_SAMPLE = 1000;

export interface TeachingRow {
  readonly state: JsonValue;
  /** The questions as they were written, for those that `labels` names. */
  readonly questions: JsonObject;
  /** Empty for a row that nobody labelled. */
  readonly labels: readonly { readonly question: RenderedQuestion; readonly label: OptionLabel }[];
  readonly picked: Picked;
  /** Hears that it has been read, or why it cannot be. It may throw. */
  onRead(error: KevError | undefined): void;
}

export interface TeachingResult {
  /** The taught file's text. */
  readonly json: string;
  readonly questions: Record<string, TaughtQuestion>;
}

/**
 * Learns from a finished lot of labels. With no `set`, the rows bring their own questions. The caller keeps the decider
 * open until it ends.
 */
export async function teach(
  decider: Decider,
  given: QuestionSet | undefined,
  source: AsyncIterable<TeachingRow>,
  options: TeachOptions & { readonly columns?: readonly string[] | undefined; onWarning(warning: string): void },
): Promise<TeachingResult> {
  const { signal, maxError, columns } = options;
  const { set, rows, unlabelled } = await collect(given, source, signal);
  const reader = RowReader.of(decider, options.embedder);
  if (
    (await reader.embedder(signal)).id === DEFAULT_EMBEDDER &&
    needsMultilingual(rows.slice(0, LANGUAGE_SAMPLE).map(({ state }) => render(state)))
  ) {
    options.onWarning(
      'many rows are not in English, which is all that the default embedder knows; use --model multilingual',
    );
  }
  const readable: LabelledText[] = [];
  for (let start = 0; start < rows.length; start += reader.rowsAtOnce) {
    const chunk = rows.slice(start, start + reader.rowsAtOnce);
    const features = await reader.features(
      chunk.map(({ state }) => state),
      signal,
    );
    for (const [at, { state, labels, picked, onRead }] of chunk.entries()) {
      const fault = features[at] instanceof KevError ? features[at] : undefined;
      onRead(fault);
      if (fault) continue;
      readable.push({
        state,
        picked,
        labels: Object.fromEntries(labels.map((each) => [each.question.id, each.label])),
      });
    }
  }
  const labelled = [...merged(readable).values()];
  const trained = await train(reader, set, labelled, { unlabelled, signal, onLearning: options.onLearning });
  if (trained.every(({ learned }) => !learned)) throw nothingToTeach(trained);
  const reports = trained.map((each) => {
    const count = readable.filter(({ labels }) => Object.hasOwn(labels, each.question.id)).length;
    return [each.question.id, reportOf(each, count, maxError)] as const;
  });
  const json = await taughtJson(reader, { set, labelled, trained, maxError, columns }, signal);
  return { json, questions: Object.fromEntries(reports) };
}

/** Takes in all the rows before any is embedded, so that too many are refused at once. */
async function collect(given: QuestionSet | undefined, source: AsyncIterable<TeachingRow>, signal?: AbortSignal) {
  const known = new Map<string, RenderedQuestion>();
  const written: JsonObject = new Map();
  const add = (question: RenderedQuestion, questions: JsonObject): RenderedQuestion => {
    if (known.has(question.id)) return known.get(question.id) as RenderedQuestion;
    known.set(question.id, question);
    checkDistinct([...known.values()]);
    written.set(
      question.id,
      new Map([...(questions.get(question.id) as JsonObject)].filter(([name]) => name !== 'label')),
    );
    return question;
  };
  for (const question of given?.rendered ?? []) add(question, (given as QuestionSet).questions);

  const rows: TeachingRow[] = [];
  const unlabelled = new Sample<JsonValue>(UNLABELLED_SAMPLE);
  // An abort must not wait for a source that has stalled.
  for await (const row of inOrder(source, async (each) => each, { ahead: 1, signal })) {
    const changed = row.labels.find(({ question }) => !asksTheSame(question, add(question, row.questions)));
    if (changed) {
      const message = `${quote(changed.question.id)} is asked differently than before; word it the same in every row`;
      row.onRead(new KevError('invalid_request', message));
    } else if (row.labels.length === 0 && row.picked !== 'skipped') {
      unlabelled.add(row.state, row.state);
      row.onRead(undefined);
    } else if (rows.push(row) > MOST_ROWS) throw tooManyRows();
  }
  return { set: { ...given, questions: written, rendered: [...known.values()] }, rows, unlabelled: unlabelled.items() };
}

export function tooManyRows(): KevError {
  const message = `there are over ${formatCount(MOST_ROWS)} labelled rows, which is the limit; teach from a sample`;
  return limitExceeded('taughtRows', MOST_ROWS, message);
}

export function checkDistinct(questions: readonly RenderedQuestion[]): void {
  const byMeaning = new Map<string, RenderedQuestion>();
  for (const question of questions) {
    const twin = byMeaning.get(meaningOf(question));
    byMeaning.set(meaningOf(question), question);
    if (!twin) continue;
    const message = `${quote(twin.id)} and ${quote(question.id)} ask the same, and taught questions are known by their words; give each its own instructions`;
    throw new KevError('invalid_question_set', message);
  }
}

/** Labels are places among the options, so here their order counts too. */
function asksTheSame(a: RenderedQuestion, b: RenderedQuestion): boolean {
  return a === b || (meaningOf(a) === meaningOf(b) && a.keys.every((key, at) => key === b.keys[at]));
}

function nothingToTeach(trained: readonly TrainedQuestion[]): KevError {
  const [most] = trained.toSorted((a, b) => b.examples.length - a.examples.length);
  const problem = most?.examples.length
    ? `${quote(most.question.id)} ${shortfallOf(most)}`
    : 'no row has a label that could be used; name each label column after its question';
  return new KevError('invalid_label', `there is nothing to teach from: ${problem}`);
}

function reportOf(trained: TrainedQuestion, rows: number, maxError: number | undefined): TaughtQuestion {
  const { learned } = trained;
  const reason = learned ? 'these labels did not improve on the model; more of them may' : `it ${shortfallOf(trained)}`;
  const report = {
    taught: !!learned?.isTaught,
    ...(!learned?.isTaught && { reason }),
    rows,
    truncated: learned?.truncated ?? 0,
    ...(learned && { before: learned.before, after: learned.after, uses_model: learned.classifier.usesModel }),
  };
  if (maxError === undefined) return report;
  const { threshold, share, errorBound } = automationOf(learned?.trials ?? [], maxError);
  const { sentence } = standingOf(trained, maxError);
  return { ...report, automation: { threshold, share, error_bound: errorBound, sentence } };
}
