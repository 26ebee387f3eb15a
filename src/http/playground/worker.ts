import { readLabelsFile } from '../../labelling/labels-file.js';
import { serve } from '../../threads/serve.js';
import { readTable } from './read-table.js';

const methods = { readTable, readLabels: (bytes: Uint8Array) => readLabelsFile({ name: 'the saved labels', bytes }) };

export type ReadingWorker = typeof methods;

serve(methods);
