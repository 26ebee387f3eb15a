import { allFinished } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import type { OptionLabel, Picked } from '../core/labelling.js';
import { FEWEST_ROWS } from '../core/labels.js';
import { argmax, softmax, sum } from '../core/probabilities.js';
import type { QuestionSet } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import { counted, quote } from '../core/wording.js';
import { type Classifier, confidenceOf, type Prediction, predict } from '../teaching/classifier.js';
import { chooseSource, combine } from '../teaching/combine.js';
import type { Fit, TrainingSet } from '../teaching/learn.js';
import type { Trial } from '../teaching/threshold.js';
import type { LearningWorker } from '../teaching/worker.js';
import { onThread } from '../threads/on-thread.js';
import type { LabelledText } from './label-book.js';
import { keyOf } from './picker.js';
import type { ModelReading, ReadText, RowReader } from './row-reader.js';
import { changesInOrder, differ, marginOf } from './sample-check.js';

export const onLearningThread = onThread<LearningWorker>(new URL('../teaching/worker.js', import.meta.url), 'learning');

/** The model is slow, so it reads only this many rows, unless they show that it helps. */
const MODEL_SAMPLE = 200;
/** Of a sheet's rows with no label, how many are compared with the labelled ones. */
export const UNLABELLED_SAMPLE = 100;
/** Nobody knows the right answer to a skipped row, and people skip the hard ones. So it counts as half an error. */
const SKIPPED_ERROR = 0.5;

export interface Example {
  readonly state: JsonValue;
  readonly label: OptionLabel;
  readonly picked: Picked;
  readonly text: ReadText;
  /** In the order of labelling. */
  readonly place: number;
}

type RowTrial = Trial & { readonly text: ReadText };

export interface Learned {
  /** It has no threshold yet. */
  readonly classifier: Classifier;
  /** Otherwise the labels did not improve on the model, whose own answers stand. */
  readonly isTaught: boolean;
  /** For each example, from a classifier that never saw it. */
  readonly heldOut: readonly Prediction[];
  /** The evidence for the error bound. */
  readonly trials: readonly RowTrial[];
  /** The labels of unknown origin look picked by confidence, so they are no evidence. */
  readonly looksPicked: boolean;
  /** The accuracy of the model alone, if it was asked. */
  readonly before: number | undefined;
  readonly after: number;
  /** How many examples were read only in part. */
  readonly truncated: number;
}

export interface TrainedQuestion {
  readonly question: RenderedQuestion;
  /** In random order. */
  readonly examples: readonly Example[];
  /** Undefined while there is a `shortfall`. */
  readonly learned: Learned | undefined;
}

export interface TrainOptions {
  /** Rows of the same sheet that have no label. */
  readonly unlabelled?: readonly JsonValue[];
  /** For quick first figures. */
  readonly skipsModel?: boolean;
  readonly signal?: AbortSignal | undefined;
  readonly onLearning?: ((question: string, share: number) => void) | undefined;
}

/** Why a question's labels are not enough to learn from, if they are not. */
export function shortfallOf(
  { question, examples }: Omit<TrainedQuestion, 'learned'>,
  isTag = false,
): string | undefined {
  const labels = examples.flatMap(({ label }) => (typeof label === 'number' ? label : []));
  if (labels.length < FEWEST_ROWS) {
    return `has labels for ${counted(labels.length, 'different text')}; label at least ${FEWEST_ROWS}, and better 16 for each option`;
  }
  const [label = 0, another] = new Set(labels);
  // A tag that has not come up yet must not hold back the others.
  if (another !== undefined || isTag) return undefined;
  const name = (question.type === 'score' ? question.options : question.keys)[label] as string;
  return `has only the label ${quote(name)}; label some rows with another`;
}

/** Learns each question from different labelled texts. A text that cannot be read is left out. */
export async function train(
  reader: RowReader,
  set: QuestionSet,
  labelled: readonly LabelledText[],
  options: TrainOptions,
): Promise<TrainedQuestion[]> {
  const { signal, onLearning } = options;
  const features = await reader.features(
    labelled.map(({ state }) => state),
    signal,
  );
  const texts = labelled
    .map((each, place) => ({ ...each, place, key: keyOf(each.state), text: features[place] as ReadText }))
    .filter(({ text }) => !(text instanceof KevError))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const questions = set.rendered.map((question) => {
    const hasLabel = ({ labels }: LabelledText): boolean => Object.hasOwn(labels, question.id);
    const examples = texts
      .filter(hasLabel)
      .map((each) => ({ ...each, label: each.labels[question.id] as OptionLabel }));
    return { question, examples, skipped: texts.filter((each) => each.picked === 'skipped' && !hasLabel(each)) };
  });
  const ready = questions.filter((each) => !shortfallOf(each, set.tags));
  const { layers } = await reader.embedder(signal);
  const sets = ready.map(({ question, examples }): TrainingSet => {
    const [texts, labels] = [examples.map(({ text }) => text), examples.map(({ label }) => label)];
    return { type: question.type, optionCount: question.keys.length, layers, texts, labels };
  });
  const report = (share: number): void => {
    const place = Math.min(Math.floor(share * ready.length), ready.length - 1);
    onLearning?.(ready[place]?.question.id as string, share * ready.length - place);
  };
  if (ready.length > 0) report(0);
  const fitting = ready.length > 0 ? onLearningThread('fit', sets, signal, report) : Promise.resolve([]);
  // The model reads its sample meanwhile, with all of a row's questions in one request. The reader remembers the answers.
  const sample = options.skipsModel ? [] : (ready[0]?.examples ?? []).slice(0, MODEL_SAMPLE).map(({ state }) => state);
  const asked = ready.map(({ question }) => question);
  await allFinished<unknown>([fitting, reader.modelAnswers(sample, set, asked, signal)]);
  const fits = await fitting;

  const results = new Map<RenderedQuestion, Learned>();
  for (const [at, { question, examples, skipped }] of ready.entries()) {
    const askModel = async (rows: readonly { state: JsonValue }[]): Promise<ModelReading[]> =>
      options.skipsModel
        ? []
        : (
            await reader.modelAnswers(
              rows.map(({ state }) => state),
              set,
              [question],
              signal,
            )
          ).flat();
    const unlabelled = async (): Promise<Row[]> => {
      const states = options.unlabelled?.slice(0, UNLABELLED_SAMPLE) ?? [];
      const read = await reader.features(states, signal);
      return read.flatMap((text, row) => (text instanceof KevError ? [] : { state: states[row] as JsonValue, text }));
    };
    const fitted = { set: sets[at] as TrainingSet, fit: fits[at] as Fit, isTag: !!set.tags };
    results.set(question, await assess(fitted, { examples, skipped, unlabelled }, askModel));
    onLearning?.(question.id, 1);
  }
  const ofList = set.tags && listTrials(set.rendered.map((question) => results.get(question)?.trials ?? []));
  return questions.map(({ question, examples }) => {
    const learned = results.get(question);
    return { question, examples, learned: learned && ofList ? { ...learned, trials: ofList } : learned };
  });
}

/** A list of tags is one answer. It is as sure as its least sure tag, and wrong if any is. So all get one threshold. */
function listTrials(byTag: readonly (readonly RowTrial[])[]): RowTrial[] {
  const byText = byTag.map((trials) => new Map(trials.map((trial) => [trial.text, trial])));
  return (byTag[0] ?? []).flatMap(({ text }) => {
    const each = byText.flatMap((trials) => trials.get(text) ?? []);
    if (each.length < byTag.length) return [];
    return {
      text,
      confidence: Math.min(...each.map(({ confidence }) => confidence)),
      risk: 1 - each.reduce((chance, { risk }) => chance * (1 - risk), 1),
      error: Math.max(...each.map(({ error }) => error)),
      isHeldBack: each.some(({ isHeldBack }) => isHeldBack),
    };
  });
}

type Row = Pick<Example, 'state' | 'text'>;
type AskModel = (rows: readonly Row[]) => Promise<ModelReading[]>;

/** Adds the model where it helps, and tries the result on the rows that are a random sample. */
async function assess(
  { set, fit, isTag }: { set: TrainingSet; fit: Fit; isTag: boolean },
  rows: { examples: readonly Example[]; skipped: readonly Row[]; unlabelled(): Promise<Row[]> },
  askModel: AskModel,
): Promise<Learned> {
  const { examples, skipped } = rows;
  const sample = await askModel(examples.slice(0, MODEL_SAMPLE));
  const best = chooseSource(set, fit, sample);
  // Tags share a threshold, so none may keep the model's uncalibrated probabilities.
  const source = isTag && best === 'model' ? 'both' : best;
  const model = source === 'labels' ? sample : await askModel(examples);
  const { classifier, heldOut, temperature } = combine(set, fit, source, model);
  const trialOf = (
    prediction: Prediction,
    { text }: Row,
    answer: ModelReading | undefined,
    error: number,
  ): RowTrial => ({
    text,
    confidence: confidenceOf(prediction),
    risk: 1 - Math.max(...softmax(prediction.logits, temperature)),
    error,
    isHeldBack: prediction.isUnfamiliar || text.isCut || (classifier.usesModel && !!answer?.isPartlyRead),
  });

  const tried = examples.map((example, row) => ({
    ...example,
    prediction: heldOut[row] as Prediction,
    model: model[row],
  }));
  const unknown = tried.filter(({ picked }) => picked === 'unknown').sort((a, b) => a.place - b.place);
  const looksPicked =
    unknown.length > 0 && (await looksPickedBy(classifier, unknown, await rows.unlabelled(), askModel));
  const evidence = tried.filter(({ picked }) => picked !== 'chosen' && !(looksPicked && picked === 'unknown'));
  const ofSkipped = classifier.usesModel ? await askModel(skipped) : [];
  const trials = [
    ...evidence.map((row) =>
      trialOf(row.prediction, row, row.model, Number(argmax(row.prediction.logits) !== row.label)),
    ),
    ...skipped.map((row, at) =>
      trialOf(predict(classifier, row.text, ofSkipped[at]?.logits), row, ofSkipped[at], SKIPPED_ERROR),
    ),
  ];

  const scored = evidence.length >= FEWEST_ROWS ? evidence : tried;
  const accuracyOf = (
    logitsOf: (row: (typeof scored)[number]) => readonly number[] | undefined,
  ): number | undefined => {
    const marks = scored.flatMap((row) => (logitsOf(row) ? Number(argmax(logitsOf(row) ?? []) === row.label) : []));
    return marks.length > 0 ? sum(marks) / marks.length : undefined;
  };
  return {
    ...{ classifier, isTaught: source !== 'model', heldOut, trials, looksPicked },
    before: accuracyOf((row) => row.model?.logits),
    after: accuracyOf((row) => row.prediction.logits) as number,
    truncated: tried.filter((row) => row.text.isCut || (classifier.usesModel && row.model?.isCut)).length,
  };
}

/** Rows are picked by the model's confidence or by a classifier's, so both are looked at. `rows` are in the sheet's order. */
async function looksPickedBy(
  classifier: Classifier,
  rows: readonly { label: OptionLabel; prediction: Prediction; model: ModelReading | undefined }[],
  unlabelled: readonly Row[],
  askModel: AskModel,
): Promise<boolean> {
  const ofClassifier = rows.map(({ label, prediction }) => ({ group: label, margin: marginOf(prediction.logits) }));
  const ofModel = rows.flatMap(({ label, model }) => (model ? { group: label, margin: marginOf(model.logits) } : []));
  if (changesInOrder(ofClassifier) || changesInOrder(ofModel)) return true;
  const model = await askModel(unlabelled);
  const others = unlabelled.map(({ text }, row) => predict(classifier, text, model[row]?.logits));
  const differs = (some: typeof ofModel, answers: readonly { logits: readonly number[] }[]): boolean =>
    differ(
      some.map(({ margin }) => margin),
      answers.map(({ logits }) => marginOf(logits)),
    );
  return differs(ofClassifier, others) || differs(ofModel, model);
}
