import type { Backend, BackendOptions } from '../../backends/backend.js';
import { type DelimitedRequest, fittedRows, type Row } from '../common/delimited.js';
import { type DecoderJob, FAST_WINDOW, PASS_TOKENS, unseenState } from '../common/fast-graph/job.js';
import { fitRequest } from '../common/fit.js';
import { finite } from '../common/outputs.js';
import type { Logits, Runner, Step } from '../family.js';
import { type Bucket, tokensOf } from './buckets.js';
import { InOrder } from './in-order.js';
import type { BucketProgram } from './programs.js';
import type { Settings } from './settings.js';

/** Raise it when the recogniser, the fast graph or its check changes, so that packages are checked again. */
const CHECK_VERSION = '3';

/** What the fast graph needs beside its package. `bucket` is the program's. */
export interface FastGraphFacts {
  readonly settings: Settings;
  readonly embeddingsPath: string;
  readonly bucket: Bucket;
}

type NumberedRow = Row & { readonly index: number };

/** `goal` is how much of the state the next rows read, which are this job's own if it has any. */
export interface StateJob extends DecoderJob {
  readonly goal: number;
}

interface FastStep extends Step, StateJob {
  readonly rows: readonly NumberedRow[];
}

/** Undefined if the backend runs no fast graph. Any one program holds all the weights, and the smallest is checked soonest. */
export async function openFastRunner(
  programs: readonly BucketProgram[],
  model: Omit<FastGraphFacts, 'bucket'>,
  backend: Backend,
  { isOneShot }: BackendOptions,
): Promise<Runner<DelimitedRequest, FastStep & { order: InOrder }> | undefined> {
  const { bucket, ...program } = programs.reduce((a, b) => (tokensOf(b.bucket) < tokensOf(a.bucket) ? b : a));
  const script = new URL('./fast-graph/worker.js', import.meta.url);
  const facts: FastGraphFacts = { ...model, bucket };
  const decoder = await backend.openFastGraph?.<StateJob, Logits[]>(program, script, CHECK_VERSION, facts);
  if (!decoder) return undefined;
  return {
    window: FAST_WINDOW,
    servedBy: { ...backend.servedBy, graph: 'fast' },
    batchTokens: 0,
    plan(request, fit) {
      const fitted = fitRequest(request, fit, FAST_WINDOW.options);
      const rows = fittedRows(request, fitted.stateTokensRead).map((row, index) => ({ ...row, index }));
      const steps = planSteps(request.state.ids, rows, PASS_TOKENS[isOneShot ? 'streamed' : 'packed']);
      const order = new InOrder();
      return { ...fitted, steps: steps.map((step) => ({ ...step, order })), passes: steps.map(() => 'fast') };
    },
    async run(steps) {
      const results: Logits[][] = [];
      for (const { order, ...job } of steps) {
        const logits = (await decoder.run(job)).map((each) => finite(each, backend.hardware));
        results.push(order.release(job.rows, logits));
      }
      return results;
    },
    unseenState,
    close: () => decoder.close(),
  };
}

/** Steps of about one pass. Truncation leaves each question its own amount of the state, and the least comes first. */
export function planSteps(ids: Int32Array, rows: readonly NumberedRow[], passTokens: number): FastStep[] {
  const sorted = rows.toSorted((a, b) => a.stateTokens - b.stateTokens);
  const state = ids.slice(0, sorted.at(-1)?.stateTokens);
  const steps: (Omit<StateJob, 'rows'> & { rows: NumberedRow[]; tokens: number })[] = [];
  for (const row of sorted) {
    for (let read = steps.at(-1)?.stateTokens ?? 0; read < row.stateTokens; read += passTokens) {
      const tokens = Math.min(passTokens, row.stateTokens - read);
      steps.push({ state, stateTokens: read + tokens, goal: row.stateTokens, rows: [], tokens });
    }
    const [last, tokens] = [steps.at(-1), row.branch.ids.length];
    if (last && last.tokens + tokens <= passTokens) {
      last.rows.push(row);
      last.tokens += tokens;
    } else steps.push({ state, stateTokens: row.stateTokens, goal: row.stateTokens, rows: [row], tokens });
  }
  return steps;
}
