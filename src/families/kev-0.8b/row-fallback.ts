import type { BackendOptions } from '../../backends/backend.js';
import { KevError } from '../../core/errors.js';
import type { DelimitedRequest } from '../common/delimited.js';
import type { Logits, Runner } from '../family.js';
import { type BucketPass, planPasses } from './passes.js';
import { bucketRunner } from './runner.js';

type PassStep = Parameters<ReturnType<typeof bucketRunner>['run']>[0][number];

interface NamedStep extends PassStep {
  /** Puts what really ran in this step's place among the plan's `passes`. */
  rename(names: readonly string[]): void;
}

/** Once a fused function will not load, the row packages answer: the requests under way, and all later ones. */
export function withRowFallback(parts: Parameters<typeof bucketRunner>[0], notify: BackendOptions['notify']): Runner {
  const runner = bucketRunner(parts);
  const rowBuckets = parts.buckets.filter(({ kind }) => kind === 'row');
  if (rowBuckets.length === 0) return runner;
  let hasFusedFailed = false;

  async function canRun({ bucket }: PassStep): Promise<boolean> {
    if (bucket.kind === 'row') return true;
    if (hasFusedFailed) return false;
    try {
      await parts.engines.get(bucket.name);
    } catch (error) {
      if (!(error instanceof KevError && ['compile_failed', 'load_failed'].includes(error.code))) throw error;
      // The model's files have changed, which rows would not mend.
      if (error.details.path) throw error;
      hasFusedFailed = true;
      notify(`each question takes a slower pass of its own: the fused package cannot run, because ${error.message}`);
    }
    return !hasFusedFailed;
  }

  function asRows(step: NamedStep): PassStep[] {
    const steps = step.rows.map((row): PassStep => {
      const [{ bucket }] = planPasses([row], rowBuckets, parts.settings.lane) as [BucketPass];
      return { ...step, bucket, rows: [{ ...row, start: 0 }] };
    });
    step.rename(steps.map(({ bucket }) => bucket.name));
    return steps;
  }

  const fallingBack: Runner<DelimitedRequest, NamedStep> = {
    ...runner,
    plan(request, fit) {
      const plan = runner.plan(request, fit);
      const passes = [...(plan.passes ?? [])];
      // Counted from the end, because the steps before it may have become several passes.
      const steps = plan.steps.map((step, at) => ({
        ...step,
        rename: (names: readonly string[]) => passes.splice(at - plan.steps.length, 1, ...names),
      }));
      return { ...plan, steps, passes };
    },
    async run(steps) {
      const results: Logits[][] = [];
      for (const step of steps) results.push((await runner.run((await canRun(step)) ? [step] : asRows(step))).flat());
      return results;
    },
  };
  return fallingBack;
}
