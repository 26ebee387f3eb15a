import { parseJson } from '../core/json/parse.js';
import type { JsonObject } from '../core/json/value.js';
import { reportProgress, serve } from '../threads/serve.js';
import { fitAll, type TrainingSet } from './learn.js';
import type { SetSettings, TaughtFile } from './taught-file.js';

const methods = {
  fit: (sets: readonly TrainingSet[]) => fitAll(sets, reportProgress),
  /** A large classifier takes most of a second to write, which a server's main thread cannot spare. */
  async write(task: { settings: SetSettings; questionsJson: string; file: TaughtFile }): Promise<string> {
    const { taughtFileJson } = await import('./taught-file.js');
    return taughtFileJson(task.settings, parseJson(task.questionsJson) as JsonObject, task.file);
  },
};

export type LearningWorker = typeof methods;

serve(methods);
