import { parseJson } from '../core/json/parse.js';
import type { JsonObject } from '../core/json/value.js';
import type { QuestionSet } from '../core/question-set.js';
import { reportProgress, serve } from '../threads/serve.js';
import { learn, type Task } from './learn.js';
import type { TaughtFile } from './taught-file.js';

interface Writing {
  readonly settings: Omit<QuestionSet, 'questions' | 'rendered'>;
  readonly questionsJson: string;
  readonly file: TaughtFile;
}

const methods = {
  learn: (task: Task) => learn(task, reportProgress),
  /** A large lesson takes most of a second to write, which a server's main thread cannot spare. */
  async write({ settings, questionsJson, file }: Writing): Promise<string> {
    const { taughtFileJson } = await import('./taught-file.js');
    return taughtFileJson({ ...settings, questions: parseJson(questionsJson) as JsonObject }, file);
  },
};

export type LearningWorker = typeof methods;

serve(methods);
