import { reportProgress, serve } from '../threads/serve.js';
import { learn, type Task } from './learn.js';

const methods = { learn: (task: Task) => learn(task, reportProgress) };

export type LearningWorker = typeof methods;

serve(methods);
