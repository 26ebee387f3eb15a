import type { Request } from '../answering/request-encoder.js';
import type { LoadOptions, LoadPhase, ServedBy } from '../core/options.js';
import { Decider } from '../runtime/decider.js';

export interface BenchPlan {
  /** A request as JSON text. */
  readonly request: string;
  /** For the latency and for the throughput, each. */
  readonly seconds: number;
}

export interface BenchResult {
  readonly served_by: ServedBy;
  readonly input_tokens: number;
  readonly load_ms: number;
  readonly samples: number;
  readonly p50_ms: number;
  readonly p95_ms: number;
  readonly requests_per_second: number;
}

/** Requests kept waiting while throughput is measured. */
const CONCURRENCY = 8;
const WARM_UP_REQUESTS = 2;
const FEWEST_SAMPLES = 5;
const EVERY_LOAD: readonly LoadPhase[] = ['reading', 'loading', 'ready'];

/** Times one engine and unit. */
export async function benchmark(options: LoadOptions, { request, seconds }: BenchPlan): Promise<BenchResult> {
  const { decider, loadMs } = await warmLoad(options, request);
  try {
    const decide = uncachedDecisions(decider, request);
    let inputTokens = 0;
    for (let count = 0; count < WARM_UP_REQUESTS; count++) inputTokens = await decide();
    const latencies = (await repeat(decide, seconds, FEWEST_SAMPLES)).sort((a, b) => a - b);
    const loaded = performance.now();
    const lanes = await Promise.all(Array.from({ length: CONCURRENCY }, () => repeat(decide, seconds, 1)));
    return {
      served_by: decider.info.served_by,
      input_tokens: inputTokens,
      load_ms: loadMs,
      samples: latencies.length,
      p50_ms: percentile(latencies, 0.5),
      p95_ms: percentile(latencies, 0.95),
      requests_per_second: (1000 * lanes.flat().length) / (performance.now() - loaded),
    };
  } finally {
    await decider.close();
  }
}

/** A load that had to download, check or compile is repeated, so that the time is that of every later start. */
async function warmLoad(options: LoadOptions, request: string): Promise<{ decider: Decider; loadMs: number }> {
  let wasCold = false;
  const timedLoad = async () => {
    const started = performance.now();
    const decider = await Decider.load({
      ...options,
      onProgress(progress) {
        wasCold ||= !EVERY_LOAD.includes(progress.phase);
        options.onProgress?.(progress);
      },
    });
    const loadMs = performance.now() - started;
    try {
      // A model with several programs loads each in its first pass.
      const { passes, modelMs } = await decider.decide(request);
      return { decider, loadMs: loadMs + (passes ? modelMs : 0) };
    } catch (error) {
      await decider.close();
      throw error;
    }
  };
  const first = await timedLoad();
  if (!wasCold) return first;
  await first.decider.close();
  return timedLoad();
}

/** Each call changes the state, or a cache would answer all but the first. */
function uncachedDecisions(decider: Decider, json: string): () => Promise<number> {
  let calls = 0;
  const answer = (request: Request) => decider.plan(decider.withUnseenState(request, calls++), {})();
  return async () => (await decider.withEncoded(json, {}, answer)).inputTokens;
}

/** The milliseconds of each call. */
async function repeat(call: () => Promise<unknown>, seconds: number, fewest: number): Promise<number[]> {
  const deadline = performance.now() + 1000 * seconds;
  const samples: number[] = [];
  while (samples.length < fewest || performance.now() < deadline) {
    const start = performance.now();
    await call();
    samples.push(performance.now() - start);
  }
  return samples;
}

/** By nearest rank. */
export function percentile(sorted: readonly number[], share: number): number {
  return sorted[Math.ceil(share * sorted.length) - 1] as number;
}
