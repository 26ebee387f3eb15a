import type { Backend, BackendOptions, FastEngine } from '../../backends/backend.js';
import { allFinished } from '../../core/abort.js';
import type { Engine } from '../../engine/engine.js';
import { type DelimitedRequest, type DelimitedState, fittedRows, type Row } from '../common/delimited.js';
import { type DecoderJob, FAST_WINDOW, PASS_TOKENS, unseenState } from '../common/fast-graph/job.js';
import { fitRequest } from '../common/fit.js';
import { finite, logitsIn } from '../common/outputs.js';
import type { Logits, Runner, Step } from '../family.js';
import { rowTensors, windowOf } from './tensors.js';

/** Rows of a small model are quick, so several are sent to its thread at once. */
const UNPADDED_BATCH_TOKENS = 256;

/** Raise it when the recogniser, the fast graph or its check changes, so that packages are checked again. */
const CHECK_VERSION = '1';

type Decoder = FastEngine<readonly DecoderJob[], Logits[][]>;

export async function openRunner(packagePath: string, backend: Backend, options: BackendOptions): Promise<Runner> {
  const script = new URL('./fast-graph/worker.js', import.meta.url);
  const decoder: Decoder | undefined = await backend.openFastGraph?.({ packagePath }, script, CHECK_VERSION);
  if (decoder) return decoderRunner(decoder, backend, PASS_TOKENS[options.isOneShot ? 'streamed' : 'packed']);
  return rowRunner(await backend.open({ packagePath, checkTensors: windowOf, canBeUnpadded: true }), backend);
}

/** One row a pass. */
function rowRunner(
  engine: Engine,
  backend: Backend,
): Runner<DelimitedRequest, Step & { state: DelimitedState; row: Row }> {
  const window = windowOf(engine.description);
  const { isUnpadded } = engine;
  return {
    window,
    servedBy: { ...backend.servedBy, ...(isUnpadded && { graph: 'unpadded' }) },
    batchTokens: isUnpadded ? UNPADDED_BATCH_TOKENS : window.tokens * backend.passesPerCall,
    plan(request, fit) {
      const fitted = fitRequest(request, fit, window.options);
      const steps = fittedRows(request, fitted.stateTokensRead).map((row) => {
        const tokens = isUnpadded ? row.stateTokens + row.branch.ids.length : window.tokens;
        return { state: request.state, row, tokens };
      });
      return { steps, ...fitted };
    },
    run: (steps) =>
      allFinished(
        steps.map(async ({ state, row, tokens }) => {
          const outputs = await engine.run(rowTensors(state.ids, row, { ...window, tokens }, state.padId));
          return logitsIn(outputs, [1, window.options], [row], backend.hardware);
        }),
      ),
    close: () => engine.close(),
  };
}

/** The state once, then the branches, in steps of about one pass. */
function decoderRunner(
  decoder: Decoder,
  backend: Backend,
  passTokens: number,
): Runner<DelimitedRequest, DecoderJob & Step> {
  return {
    window: FAST_WINDOW,
    servedBy: { ...backend.servedBy, graph: 'fast' },
    batchTokens: passTokens,
    plan(request, fit) {
      const fitted = fitRequest(request, fit, FAST_WINDOW.options);
      const state = request.state.ids.slice(
        0,
        fitted.stateTokensRead.reduce((a, b) => Math.max(a, b)),
      );
      const steps: (DecoderJob & Step)[] = [];
      const add = (stateTokens: number, rows: Row[], tokens: number): unknown =>
        // Sharing a pass costs attention over each other's states, which only pays for short ones.
        steps.push({ state, stateTokens, rows, tokens: Math.max(tokens, Math.min(stateTokens, passTokens)) });
      let read = 0;
      for (; state.length - read > passTokens; read += passTokens) add(read + passTokens, [], passTokens);
      let waiting: Row[] = [];
      let tokens = state.length - read;
      for (const row of fittedRows(request, fitted.stateTokensRead)) {
        if (waiting.length > 0 && tokens + row.branch.ids.length > passTokens) {
          add(state.length, waiting, tokens);
          [waiting, tokens] = [[], 0];
        }
        waiting.push(row);
        tokens += row.branch.ids.length;
      }
      add(state.length, waiting, tokens);
      return { steps, ...fitted };
    },
    run: async (steps) => (await decoder.run(steps)).map((rows) => rows.map((each) => finite(each, backend.hardware))),
    unseenState,
    close: () => decoder.close(),
  };
}
