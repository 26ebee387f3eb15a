import { Kev } from '../api/kev.js';
import type { LoadOptions, LoadProgress, ModelInfo } from '../core/options.js';
import type { Call } from '../threads/messages.js';
import { answerWith } from '../threads/serve.js';
import type { WireRequest } from './wire.js';

// The utility process. Only the app's main process can write to its port.

export type HostOptions = Omit<LoadOptions, 'signal' | 'onProgress' | 'onNotice'>;
export type HostEvent = { readonly progress: LoadProgress } | { readonly notice: string };

const port = process.parentPort;
const report = (event: HostEvent): void => port.postMessage(event);

let kev: Kev;

const methods = {
  async load(options: HostOptions, signal: AbortSignal): Promise<ModelInfo> {
    kev = await Kev.load({
      ...options,
      signal,
      onProgress: (progress) => report({ progress }),
      onNotice: (notice) => report({ notice }),
    });
    return kev.info;
  },
  decide: ({ json, options }: WireRequest, signal: AbortSignal) => kev.decide(json, { ...options, signal }),
  countTokens: ({ json, options }: WireRequest, signal: AbortSignal) => kev.countTokens(json, { ...options, signal }),
  unload: (_: undefined): Promise<void> => kev.close(),
};

export type Host = typeof methods;

const answer = answerWith(methods);

port.on('message', async ({ data }: { data: Call | 'exit' }) => {
  if (data === 'exit') process.exit(0);
  const reply = await answer(data);
  if (reply) port.postMessage(reply);
});
