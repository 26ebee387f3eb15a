import { abortable, throwIfAborted } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import { FEWEST_ROWS } from '../core/labels.js';
import type { TaughtQuestion, TeachOptions } from '../core/options.js';
import type { RenderedQuestion } from '../core/request.js';
import { quote } from '../core/wording.js';
import { WorkerClient } from '../threads/client.js';
import type { Row as LabelledRow } from './cross-validation.js';
import type { Learned } from './learn.js';
import type { TaughtLesson } from './taught-file.js';
import type { LearningWorker } from './worker.js';

/** One question, and the rows that have a label for it. */
export interface Course {
  readonly question: RenderedQuestion;
  readonly written: JsonValue;
  readonly rows: (LabelledRow & { readonly isText: boolean; readonly isCut: boolean })[];
}

/** Why a question's labels are not enough to learn from, if they are not. */
function shortfallOf({ question, rows }: Course): string | undefined {
  const texts = new Set(rows.map(({ group }) => group)).size;
  if (texts < FEWEST_ROWS) {
    return `has labels for ${texts} different ${texts === 1 ? 'text' : 'texts'}; label at least ${FEWEST_ROWS}, and better 16 for each option`;
  }
  const [label = 0, another] = new Set(rows.map((row) => row.label));
  if (another !== undefined) return undefined;
  const name = (question.type === 'score' ? question.options : question.keys)[label] as string;
  return `has only the label ${quote(name)}; label some rows with another`;
}

export async function learnCourses(
  courses: readonly Course[],
  isModelCostly: boolean,
  options: TeachOptions,
): Promise<{ lessons: TaughtLesson[]; questions: Record<string, TaughtQuestion> }> {
  if (courses.every(shortfallOf)) {
    const most = courses.toSorted((a, b) => b.rows.length - a.rows.length)[0];
    const problem = most?.rows.length
      ? `${quote(most.question.id)} ${shortfallOf(most)}`
      : 'no row has a label that could be used; name each label column after its question';
    throw new KevError('invalid_label', `there is nothing to teach from: ${problem}`);
  }
  const lessons: TaughtLesson[] = [];
  const reports: [string, TaughtQuestion][] = [];
  for (const course of courses) {
    const { question, rows } = course;
    const shortfall = shortfallOf(course);
    const learned = shortfall ? undefined : await learnOnThread(course, isModelCostly, options);
    const isTaught = learned?.isTaught ?? false;
    const hasThreshold = options.maxError !== undefined;
    if (isTaught || hasThreshold) lessons.push({ question, lesson: learned?.lesson, isTaught });
    const { threshold = null, share = 0, errorBound = null } = learned?.automation ?? {};
    const report: TaughtQuestion = {
      taught: isTaught,
      ...(!isTaught && {
        reason: shortfall ? `it ${shortfall}` : 'these labels did not improve on the model; more of them may',
      }),
      rows: rows.length,
      truncated: rows.filter(({ isCut }) => isCut).length,
      ...(learned && { before: learned.before, after: learned.after, uses_model: learned.lesson.usesModel }),
      ...(hasThreshold && { automation: { threshold, share, error_bound: errorBound } }),
    };
    reports.push([question.id, report]);
  }
  return { lessons, questions: Object.fromEntries(reports) };
}

async function learnOnThread(
  { question, rows }: Course,
  isModelCostly: boolean,
  options: TeachOptions,
): Promise<Learned> {
  const { maxError, onLearning, signal } = options;
  onLearning?.(question.id, 0);
  const task = { type: question.type, optionCount: question.keys.length, rows, maxError, isModelCostly };
  return onThread('learn', task, signal, (share) => onLearning?.(question.id, share));
}

export async function onThread<Name extends keyof LearningWorker>(
  method: Name,
  argument: Parameters<LearningWorker[Name]>[0],
  signal: AbortSignal | undefined,
  onProgress?: (share: number) => void,
): Promise<Awaited<ReturnType<LearningWorker[Name]>>> {
  throwIfAborted(signal);
  const worker = new WorkerClient<LearningWorker>(new URL('./worker.js', import.meta.url), 'learning', 'internal');
  worker.onProgress = onProgress;
  return await abortable(worker.call(method, argument), signal).finally(() => worker.terminate());
}
