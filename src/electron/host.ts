import { Kev } from '../api/kev.js';
import type { Example, Labelling, Questions } from '../api/types.js';
import type { LoadOptions, LoadProgress, ModelInfo, TeachOptions } from '../core/options.js';
import type { Call } from '../threads/messages.js';
import { answerWith } from '../threads/serve.js';
import type { WireRequest } from './wire.js';

// The utility process. Only the app's main process can write to its port.

export type HostOptions = Omit<LoadOptions, 'signal' | 'onProgress' | 'onNotice'>;
export type HostEvent =
  | { readonly progress: LoadProgress }
  | { readonly notice: string }
  | { readonly teaching: string; readonly question: string; readonly share: number };

interface TeachCall {
  /** Names the call in its events. */
  readonly teaching: string;
  readonly questions: Questions;
  readonly examples: readonly Example[];
  readonly options: Omit<TeachOptions, 'signal' | 'onLearning'>;
}

export type LabellingCall = readonly [method: Exclude<keyof Labelling, symbol>, ...given: unknown[]];

export interface LabellingStart {
  readonly id: string;
  readonly given: Parameters<Kev['label']>;
  /** What the session was told in earlier processes. */
  readonly changes: readonly LabellingCall[];
}

const port = process.parentPort;
const report = (event: HostEvent): void => port.postMessage(event);

let kev: Kev;
const sessions = new Map<string, Promise<Labelling>>();

const callOn = (session: Labelling, [method, ...given]: LabellingCall): unknown =>
  Reflect.apply(session[method], session, given);

async function startSession({ given, changes }: LabellingStart): Promise<Labelling> {
  const session = await kev.label(...given);
  for (const change of changes) await callOn(session, change);
  return session;
}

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
  async teach({ teaching, questions, examples, options }: TeachCall, signal: AbortSignal) {
    const onLearning = (question: string, share: number): void => report({ teaching, question, share });
    const { save: _, ...taught } = await kev.teach(questions, examples, { ...options, onLearning, signal });
    return taught;
  },
  async startLabelling(start: LabellingStart): Promise<void> {
    if (!sessions.has(start.id)) sessions.set(start.id, startSession(start));
    await sessions.get(start.id)?.catch((error) => {
      sessions.delete(start.id);
      throw error;
    });
  },
  /** Undefined if this process has not started the session. */
  async labelling({ id, call }: { id: string; call: LabellingCall }) {
    const session = await sessions.get(id);
    return session && { result: await callOn(session, call) };
  },
  async endLabelling(id: string): Promise<void> {
    const session = sessions.get(id);
    sessions.delete(id);
    await (await session)?.close();
  },
  async unload(_: undefined): Promise<void> {
    await Promise.allSettled(Array.from(sessions.keys(), methods.endLabelling));
    await kev.close();
  },
};

export type Host = typeof methods;

export type CallHost = <Name extends keyof Host>(
  method: Name,
  argument: Parameters<Host[Name]>[0],
  signal?: AbortSignal,
) => Promise<Awaited<ReturnType<Host[Name]>>>;

const answer = answerWith(methods);

port.on('message', async ({ data }: { data: Call | 'exit' }) => {
  if (data === 'exit') process.exit(0);
  const reply = await answer(data);
  if (reply) port.postMessage(reply);
});
