import { KevError } from '../../core/errors.js';
import type { LoadOptions } from '../../core/options.js';
import type { DeviceKind } from '../../engine/coreml/addon.js';
import { type Case, largestError } from '../../loading/reference.js';
import type { ProgramPath } from '../../mlpackage/package.js';
import { Decider } from '../../runtime/decider.js';
import { LONG_PROBE_REQUESTS, LONG_WINDOW, PROBE_REQUESTS, WARM_UP_REQUEST } from './cases.js';
import { describeCoreML, planOperations } from './coreml-system.js';
import { measureEncoder } from './encoders.js';
import type { Measurement, Target } from './measurement.js';

// Everything that touches an engine. Each task runs in a process of its own: see isolate.ts.

export interface Reference {
  readonly cases: readonly Case[];
  /** The row length at which the cases were answered. */
  readonly maxTokens?: number;
}

/** How many operations Core ML plans to run on each device. */
export type Placement = Partial<Record<DeviceKind, number>>;

const DOES_NOT_FIT = ['branch_too_long', 'too_many_options'];

export const TASKS = {
  describeCoreML: (_: undefined) => describeCoreML({ retriesBuild: true }),

  /** The package's answers exactly as it was exported, which also tests the portable engine's faster graph. */
  async reference(target: Target): Promise<Reference> {
    const { result } = await withModel({ ...target, graph: 'faithful', onNotice: () => undefined }, async (decider) => {
      const cases: Case[] = [];
      const isLong = decider.info.max_tokens >= LONG_WINDOW;
      for (const json of [...PROBE_REQUESTS, ...(isLong ? LONG_PROBE_REQUESTS : [])]) {
        try {
          cases.push({ json, probabilities: await probabilitiesOf(decider, json) });
        } catch (error) {
          if (!(error instanceof KevError && DOES_NOT_FIT.includes(error.code))) throw error;
        }
      }
      if (cases.length > 0) return { cases, maxTokens: decider.info.max_tokens };
      throw new KevError('model_unsupported', 'no test request fits this package; export it with longer rows');
    });
    return result;
  },

  /** Loads twice, first into an empty `cacheDir`, and answers every case both times. */
  async measure({ target, reference }: { target: Target; reference: Reference }): Promise<Measurement> {
    const notices = new Set<string>();
    // The stored answers are fp32's. The embedders' checks cover int8.
    const options = { ...target, precision: 'fp32' as const, onNotice: (message: string) => void notices.add(message) };
    const cold = await withModel(options, (decider) => answerAll(decider, reference));
    const warm = await withModel(options, (decider) => answerAll(decider, reference));
    return {
      units: warm.result.servedBy.units,
      max_error: Math.max(cold.result.error, warm.result.error),
      cold_load_ms: Math.round(cold.loadMs + cold.result.lateLoadMs),
      warm_load_ms: Math.round(warm.loadMs + warm.result.lateLoadMs),
      latency_ms: Math.round(warm.result.medianMs * 100) / 100,
      graph: warm.result.servedBy.graph,
      notices: [...notices],
    };
  },

  measureEncoder,

  /** Undefined where Core ML does not say. */
  async placement(target: Target & { readonly programs?: readonly ProgramPath[] }): Promise<Placement | undefined> {
    const plan = await planOperations(target);
    const counts: Placement = {};
    for (const { device } of plan) if (device) counts[device] = (counts[device] ?? 0) + 1;
    return Object.keys(counts).length > 0 ? counts : undefined;
  },
};

async function withModel<Result>(
  options: LoadOptions,
  use: (decider: Decider) => Promise<Result>,
): Promise<{ result: Result; loadMs: number }> {
  const start = performance.now();
  const decider = await Decider.load({ ...options, overflow: 'truncate' });
  const loadMs = performance.now() - start;
  return { result: await use(decider).finally(() => decider.close()), loadMs };
}

async function answerAll(decider: Decider, { cases, maxTokens }: Reference) {
  const warmUp = await decider.decide(WARM_UP_REQUEST);
  // A model that names its passes loads a program only in the first that needs it.
  const lateLoadMs = warmUp.passes ? warmUp.modelMs : 0;
  const times: number[] = [];
  let error = 0;
  for (const { json, probabilities } of cases) {
    const start = performance.now();
    const { questions } = await decider.decide(json, { maxTokens });
    times.push(performance.now() - start);
    // The answers to an empty or foreign text are made unsure on purpose, so they are not the network's own.
    if (questions.some(({ needsReview, isCut }) => needsReview && !isCut)) continue;
    const found = questions.map((question) => question.probabilities);
    error = Math.max(error, largestError(found, probabilities));
  }
  const medianMs = times.sort((a, b) => a - b)[times.length >> 1] as number;
  return { error, medianMs, lateLoadMs, servedBy: decider.info.served_by };
}

async function probabilitiesOf(decider: Decider, json: string, maxTokens?: number): Promise<Case['probabilities']> {
  return (await decider.decide(json, { maxTokens })).questions.map((question) => question.probabilities);
}
