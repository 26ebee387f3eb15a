import { serve } from '../threads/serve.js';
import { decompress } from './body/decompress.js';
import { checkState, readPermutation, readStreamOpening } from './protocols/system-one/envelopes.js';
import { screenQuestions } from './question-limit.js';

const methods = {
  ping: (_: undefined): void => undefined,
  decompress,
  readPermutation,
  readStreamOpening,
  checkState,
  screenQuestions,
};

export type DecodingWorker = typeof methods;

serve(methods);
