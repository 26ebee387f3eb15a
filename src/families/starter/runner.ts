import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Backend, type BackendOptions, type Program, passesPerBatch } from '../../backends/backend.js';
import { EnginePool } from '../../backends/engine-pool.js';
import { readPackage } from '../../mlpackage/package.js';
import { fitRequest } from '../common/fit.js';
import type { Runner, Step } from '../family.js';
import { Answering } from './answering.js';
import { readHostWeights } from './host-weights.js';
import { runSegments, type Segment } from './passes.js';
import { QuestionCache } from './questions.js';
import { PASS_TOKENS, PIECE_TOKENS, type StarterRequest, WINDOW } from './tokens.js';

interface StarterStep extends Step {
  readonly answering: Answering;
  /** All of its request's, which grow as the work is found. */
  readonly steps: StarterStep[];
}

/** Loads the topic network. The reader is loaded by the first question that needs it. */
export async function openRunner(
  files: Record<Segment['network'], Program> & { hostWeights: string },
  backend: Backend,
  options: BackendOptions,
): Promise<Runner<StarterRequest, StarterStep>> {
  const cache = new QuestionCache(await readHostWeights(files.hostWeights));
  // A server should learn of a damaged file when it starts, and not from some later request.
  if (!options.isOneShot) await readPackage(files.reader);
  const open = (program: Program) => backend.open({ ...program, canBeUnpadded: true, isSmall: true });
  const topics = await open(files.topics);
  let loadsLate = true;
  const readers = new EnginePool(1, () => open(files.reader).finally(() => loadsLate && options.onPhase('ready')));
  const precision = files.reader.prefersInt8 && backend.encoderPrecision;

  return {
    window: WINDOW,
    servedBy: { ...backend.servedBy, ...(topics.isUnpadded && { graph: 'unpadded' }), ...(precision && { precision }) },
    embedsStates: true,
    batchTokens: PASS_TOKENS * passesPerBatch(backend, topics),
    plan(request, fit) {
      const fitted = fitRequest(request, fit, WINDOW.options);
      // The state is encoded once, so every question reads what the longest one leaves room for.
      const tokensRead = fitted.stateTokensRead.reduce(
        (a, b) => Math.min(a, b),
        Math.min(request.state.tokens, fit.maxTokens),
      );
      const answering = new Answering(request, tokensRead, fit, cache);
      const steps: StarterStep[] = [];
      // One for each piece of the state, so that the scheduler knows a long request from the start.
      for (let left = tokensRead - 1; left > 0 || steps.length === 0; left -= PIECE_TOKENS) {
        steps.push({ answering, steps, tokens: Math.min(left + 2, PASS_TOKENS) });
      }
      return {
        steps,
        stateTokensRead: request.questions.map(() => tokensRead),
        inputTokens: request.questions.reduce((sum, { prompt }) => sum + prompt.tokens, tokensRead),
        embedding: () => answering.embedding,
        hasChanged: (id) => answering.changed.has(id),
      };
    },
    async run(steps) {
      const segments = steps.flatMap(({ answering }) => answering.nextSegments());
      const of = (network: Segment['network']): Segment[] => segments.filter((segment) => segment.network === network);
      await runSegments(topics, of('topics'), backend.hardware);
      if (of('reader').length > 0) await runSegments(await readers.get('reader'), of('reader'), backend.hardware);
      if (segments.length === 0) await nextTurn();
      return steps.map((step) => {
        const { answering, steps: own } = step;
        const finished = answering.finish();
        if (answering.isDone || step !== own.at(-1)) return finished;
        const tokens = answering.nextSegments().reduce((sum, { ids }) => sum + ids.length, 0);
        own.push({ answering, steps: own, tokens: tokens || PASS_TOKENS });
        return finished;
      });
    },
    async loadAll() {
      loadsLate = false;
      await readers.get('reader');
    },
    async close() {
      await Promise.all([topics.close(), readers.close()]);
    },
  };
}
