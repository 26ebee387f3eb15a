import { serve } from '../threads/serve.js';
import { decompress } from './body/decompress.js';
import { checkState, readPermutation, readStreamOpening } from './protocols/system-one/envelopes.js';

const methods = { ping: (_: undefined): void => undefined, decompress, readPermutation, readStreamOpening, checkState };

export type DecodingWorker = typeof methods;

serve(methods);
