import { KevError } from '../../../core/errors.js';
import { softmax } from '../../../core/probabilities.js';
import type { Tensors } from '../../../core/tensor.js';
import { type OnnxModel, Session, type SessionPlan } from '../../../engine/onnx/session.js';
import { translate } from '../../../engine/onnx/translate.js';
import type { Constants } from '../../../mlpackage/constants.js';
import type { Row } from '../../common/delimited.js';
import type { Window } from '../../family.js';
import { rowTensors, windowOf } from '../tensors.js';
import { decoderGraph } from './decoder-graph.js';
import { FastDecoder } from './fast-decoder.js';
import type { DecoderJob } from './job.js';
import { recogniseDecoder } from './recognise.js';
import { ropeRows } from './rope.js';
import type { DecoderSpec } from './spec.js';
import { Mismatch } from './trace.js';

/** Both graphs compute in fp32 from the same weights and tables, so only the order of their sums differs. */
const TOLERANCE = 1e-3;

export async function whyNotDecoder(constants: Constants, plan: SessionPlan): Promise<string | undefined> {
  let spec: DecoderSpec;
  try {
    spec = recogniseDecoder(constants);
  } catch (error) {
    const isOtherForm =
      error instanceof Mismatch || (error instanceof KevError && error.code === 'unsupported_operation');
    if (isOtherForm) return `it is not recognised as a Kev decoder: ${error.message}`;
    throw error;
  }
  return disagreement(constants, spec, plan);
}

/** Runs the fast graph and the faithful translation on the same probes. Says how they disagree, if they do. */
async function disagreement(constants: Constants, spec: DecoderSpec, plan: SessionPlan): Promise<string | undefined> {
  const window = windowOf(constants.source.description);
  const job = probe(window, spec.embeddings.shape[0] as number);
  const padded = job.rows.map((row) => rowTensors(job.state, row, window, 0));
  const expected = await withSession(translate(constants.source), plan, async (session) => {
    const outputs: Tensors[] = [];
    for (const inputs of padded) outputs.push(await session.run(inputs));
    return outputs;
  });
  try {
    const [actual = []] = await withSession(decoderGraph(spec, new Map()), plan, (session) => {
      // The package's own rounded tables keep the comparison tight. Recognition has held them to the formula.
      const rope = (positions: number[]) => ropeRows(spec.exportedRope, spec.headSize, positions);
      // Passes shorter than a row also exercise the remembered keys and values.
      return new FastDecoder(spec, session, Math.ceil(0.75 * window.tokens), rope).run([job]);
    });
    const error = Math.max(...actual.map((logits, row) => largestError(logits, expected[row] as Tensors)));
    return error <= TOLERANCE
      ? undefined
      : `its outputs differ from the fast graph's by ${error.toPrecision(2)} on probe inputs`;
  } catch (error) {
    if (error instanceof KevError) return `the fast graph does not run for it (${error.message})`;
    throw error;
  }
}

async function withSession<Result>(
  model: OnnxModel,
  plan: SessionPlan,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await Session.create(model, plan);
  try {
    return await use(session);
  } finally {
    await session.release();
  }
}

/** A row that fills the window and every option, and a short padded row on the start of the same state. */
function probe({ tokens, options }: Window, vocabulary: number): DecoderJob {
  let seed = 1;
  const ids = (count: number): Int32Array =>
    Int32Array.from({ length: count }, () => {
      seed = (seed * 48271) % 0x7fffffff;
      return seed % vocabulary;
    });
  const row = (stateTokens: number, length: number, count: number): Row => {
    const optionEnds = Array.from({ length: Math.min(count, length - 1) }, (_, option) => option);
    return { stateTokens, branch: { ids: ids(length), optionEnds } };
  };
  const stateTokens = Math.floor(tokens / 2);
  const eighth = Math.ceil(tokens / 8);
  const rows = [row(stateTokens, tokens - stateTokens, options), row(eighth, eighth + 1, Math.min(options, 3))];
  return { state: ids(stateTokens), stateTokens, rows };
}

/** Logits are compared relative to their size. */
function largestError(logits: readonly number[], expected: Tensors): number {
  const distance = (values: readonly number[], name: string): number =>
    Math.max(...values.map((value, option) => Math.abs(value - (expected[name]?.data[option] as number))));
  const size = Math.max(1, ...logits.map(Math.abs));
  return Math.max(distance(logits, 'logits') / size, distance(softmax(logits), 'probabilities'));
}
