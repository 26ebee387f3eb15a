import { serve } from '../../threads/serve.js';
import { readExamples } from './read-examples.js';
import { readTable } from './read-table.js';

const methods = { readExamples, readTable };

export type ReadingWorker = typeof methods;

serve(methods);
