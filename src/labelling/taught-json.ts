import { writeJson } from '../core/json/write.js';
import { type QuestionSet, setSettings } from '../core/question-set.js';
import type { Classifier } from '../teaching/classifier.js';
import type { StoredQuestion, TaughtFile } from '../teaching/taught-file.js';
import { automationOf } from '../teaching/threshold.js';
import type { LabelledText } from './label-book.js';
import { keyOf, shortKey } from './picker.js';
import type { RowReader } from './row-reader.js';
import { type Learned, onLearningThread, type TrainedQuestion } from './train.js';

export interface Taught {
  readonly set: QuestionSet;
  readonly labelled: readonly LabelledText[];
  readonly trained: readonly TrainedQuestion[];
  readonly maxError: number | undefined;
  /** As `--column` takes them. */
  readonly columns: readonly string[] | undefined;
}

export function withThreshold({ classifier, trials }: Learned, maxError: number | undefined): Classifier {
  return { ...classifier, threshold: maxError === undefined ? undefined : automationOf(trials, maxError).threshold };
}

/** The taught file's text. */
export async function taughtJson(reader: RowReader, taught: Taught, signal?: AbortSignal): Promise<string> {
  const { set, labelled, trained, maxError, columns } = taught;
  const { decider } = reader;
  // An untaught question is stored only to mark answers for review.
  const questions = trained
    .filter(({ learned }) => learned?.isTaught || maxError !== undefined)
    .map(({ question, learned }): StoredQuestion => {
      return { question, classifier: learned && withThreshold(learned, maxError), isTaught: !!learned?.isTaught };
    });
  const states = labelled.map(({ state }) => state);
  const [isText, another] = new Set(states.map((state) => typeof state === 'string'));
  const { id, revision, width } = await reader.embedder(signal);
  const file: TaughtFile = {
    model: questions.some(({ classifier }) => classifier?.usesModel) ? await decider.identity() : undefined,
    temperature: decider.info.temperature,
    states: another !== undefined ? 'both' : isText ? 'text' : 'fields',
    inputs: {
      embedder: { id, revision, width },
      columns,
      fields: [...new Set(states.flatMap((state) => (state instanceof Map ? [...state.keys()] : [])))],
      dateFacts: decider.dateFacts,
      seen: Uint32Array.from(states, (state) => shortKey(keyOf(state))).sort(),
    },
    questions,
  };
  const settings = Object.fromEntries(
    Object.entries(set).filter(([name]) => name in setSettings.shape && name !== 'taught'),
  );
  return onLearningThread('write', { settings, questionsJson: writeJson(set.questions), file }, signal);
}
