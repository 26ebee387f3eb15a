import { KevError } from '../core/errors.js';
import type { FittedRequest, Row, Window } from '../core/fit.js';
import { type Scores, softmax } from '../core/probabilities.js';
import { rowTensors, windowOf } from '../core/row-tensors.js';
import { type Shape, sameShape, type Tensors } from '../core/tensor.js';
import { DECODER_WINDOW, type Decoder, type DecoderJob } from '../engine/decoder.js';
import type { Engine } from '../engine/engine.js';
import type { Executor, Step } from '../scheduler/scheduler.js';
import type { ServedBy } from './types.js';

export interface RunStep extends Step {
  /** The function or bucket that runs it, for a model that has several. */
  readonly pass?: string;
}

type RowStep = DecoderJob & Step & { readonly padId: number };

/** A loaded model as the scheduler sees it. Nothing above this knows how rows become passes. */
export interface Runner<Work extends RunStep = RunStep> extends Executor<Work, Scores[]> {
  readonly window: Window;
  readonly servedBy: Omit<ServedBy, 'model'>;
  /** Steps whose results, end to end, are the scores of the request's rows. */
  plan(request: FittedRequest, padId: number): Work[];
  close(): Promise<void>;
}

/** Rows of a small model are quick, so several share one trip to its thread. */
const UNPADDED_BATCH_TOKENS = 256;

/** One row a call. `place` names the hardware in errors. */
export function rowRunner(engine: Engine, servedBy: Runner['servedBy'], place: string): Runner<RowStep> {
  const window = windowOf(engine.description);
  const isUnpadded = servedBy.graph === 'unpadded';

  return {
    window,
    servedBy,
    batchTokens: isUnpadded ? UNPADDED_BATCH_TOKENS : 0,
    plan: ({ state, rows }, padId) =>
      rows.map((row) => {
        const tokens = isUnpadded ? row.stateTokens + row.branch.ids.length : window.tokens;
        return { state, stateTokens: row.stateTokens, rows: [row], tokens, padId };
      }),
    async run(steps) {
      const rows = steps.map((step) => step.rows[0] as Row);
      const batch = steps.map(({ state, tokens, padId }, index) =>
        rowTensors(state, rows[index] as Row, { ...window, tokens }, padId),
      );
      const outputs = batch.length === 1 ? [await engine.run(batch[0] as Tensors)] : await engine.runBatch(batch);
      return rows.map((row, index) => scoresIn(outputs[index], [1, window.options], [row], place));
    },
    close: () => engine.close(),
  };
}

/** The state once, then the branches, in steps of about one pass. */
export function decoderRunner(decoder: Decoder, servedBy: Runner['servedBy'], place: string): Runner<RowStep> {
  const { passTokens } = decoder;
  return {
    window: DECODER_WINDOW,
    servedBy,
    batchTokens: passTokens,
    plan({ state, rows }, padId) {
      const steps: RowStep[] = [];
      const add = (stateTokens: number, stepRows: Row[], tokens: number): unknown =>
        // Sharing a pass costs attention over each other's states, which only pays for short ones.
        steps.push({
          state,
          stateTokens,
          rows: stepRows,
          tokens: Math.max(tokens, Math.min(stateTokens, passTokens)),
          padId,
        });
      let read = 0;
      for (; state.length - read > passTokens; read += passTokens) add(read + passTokens, [], passTokens);
      let waiting: Row[] = [];
      let tokens = state.length - read;
      for (const row of rows) {
        if (waiting.length > 0 && tokens + row.branch.ids.length > passTokens) {
          add(state.length, waiting, tokens);
          [waiting, tokens] = [[], 0];
        }
        waiting.push(row);
        tokens += row.branch.ids.length;
      }
      add(state.length, waiting, tokens);
      return steps;
    },
    async run(steps) {
      const scoresOf = (logits: number[]): Scores => ({
        logits: finite(logits, 'logits', place),
        probabilities: softmax(logits),
      });
      return (await decoder.run(steps)).map((rows) => rows.map(scoresOf));
    },
    close: () => decoder.close(),
  };
}

/** Each row's scores, from outputs of this `shape`, whose last axis is the options. */
export function scoresIn(outputs: Tensors | undefined, shape: Shape, rows: readonly Row[], place: string): Scores[] {
  const read = (name: string): number[][] => {
    const tensor = outputs?.[name];
    if (!tensor || !sameShape(tensor.shape, shape)) {
      const found = tensor ? `${name} of shape [${tensor.shape}]` : `no ${name}`;
      throw invalidOutput(`${found} where [${shape}] belongs`, place);
    }
    const width = shape.at(-1) as number;
    const values = finite(Array.from(tensor.data.subarray(0, rows.length * width)), name, place);
    return rows.map(({ branch }, index) => values.slice(index * width, index * width + branch.optionEnds.length));
  };
  const [logits, probabilities] = [read('logits'), read('probabilities')];
  return logits.map((each, index) => ({ logits: each, probabilities: probabilities[index] as number[] }));
}

function finite(values: number[], name: string, place: string): number[] {
  if (values.every(Number.isFinite)) return values;
  throw invalidOutput(`${name} that are not finite`, place);
}

function invalidOutput(problem: string, place: string): KevError {
  return new KevError(
    'invalid_output',
    `the model gave ${problem} on ${place}; try other units, or download the package again`,
  );
}
