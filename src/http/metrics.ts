import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Decision } from '../core/response.js';

export interface Levels {
  readonly isReady: boolean;
  readonly queued: number;
  readonly heldBytes: number;
}

const DURATION_BUCKETS = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

export type Metrics = ReturnType<typeof createMetrics>;

/** Labels come only from fixed sets, never from a request, so the number of series is bounded. */
export function createMetrics(levels: () => Levels) {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const counter = (name: string, help: string, labelNames: string[] = []): Counter =>
    new Counter({ name, help, labelNames, registers });
  const gauge = (name: string, help: string, read: (now: Levels) => number): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read(levels()));
      },
    });

  gauge('kev_ready', '1 after warm-up, until the server stops', (now) => Number(now.isReady));
  gauge('kev_queued_requests', 'Requests admitted whose work has not ended', (now) => now.queued);
  gauge('kev_held_body_bytes', 'Bytes of the request bodies that are still held', (now) => now.heldBytes);
  const requests = counter('kev_http_requests_total', 'Requests that have ended', ['route', 'status']);
  const questions = counter('kev_questions_total', 'Questions that the model has answered');
  const tokens = counter('kev_input_tokens_total', 'Input tokens of answered requests');
  const truncated = counter('kev_truncated_total', 'Decisions whose text was cut');
  const passCount = counter('kev_passes_total', 'Passes of a model that has several functions or buckets', ['pass']);
  const durations = new Histogram({
    name: 'kev_http_request_duration_seconds',
    help: 'From the headers of a request to the end of its reply',
    labelNames: ['route'],
    buckets: DURATION_BUCKETS,
    registers,
  });

  return {
    registry,
    countRequest(route: string, status: number, ms: number): void {
      requests.inc({ route, status });
      durations.observe({ route }, ms / 1000);
    },
    countQuestion: (): void => questions.inc(),
    countDecision({ inputTokens, cut, passes = [] }: Decision): void {
      tokens.inc(inputTokens);
      if (cut) truncated.inc();
      for (const pass of passes) passCount.inc({ pass });
    },
  };
}
