import { serve } from '../threads/serve.js';
import { decompress } from './body/decompress.js';
import { readClarifai } from './protocols/clarifai/request.js';
import { readOpenAi } from './protocols/openai/request.js';
import { readOpenLlm } from './protocols/openllm/request.js';
import { aggregateSeldon } from './protocols/seldon/aggregate.js';
import { readSeldon, readSeldonFeedback } from './protocols/seldon/request.js';
import { checkState, readPermutation, readStreamOpening } from './protocols/system-one/envelopes.js';
import { readTf } from './protocols/tf/request.js';
import { readV2 } from './protocols/v2/request.js';
import { describeRequest, describeRows } from './request-log/describe.js';

const methods = {
  ping: (_: undefined): void => undefined,
  decompress,
  readPermutation,
  readStreamOpening,
  checkState,
  describeRequest,
  describeRows,
  readClarifai,
  readOpenAi,
  readOpenLlm,
  readSeldon,
  readSeldonFeedback,
  aggregateSeldon,
  readTf,
  readV2,
};

export type DecodingWorker = typeof methods;

serve(methods);
