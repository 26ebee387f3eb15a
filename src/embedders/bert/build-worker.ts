import { explainWriteError } from '../../store/store-errors.js';
import { serve } from '../../threads/serve.js';
import { type BuildRequest, buildEncoder } from './build.js';

const methods = {
  // A system error's code would be lost on its way out of the worker.
  build: (request: BuildRequest): Promise<void> =>
    buildEncoder(request).catch((error) => {
      throw explainWriteError(error, request.folder);
    }),
};

export type BuildWorker = typeof methods;

serve(methods);
