import { KevError } from '../../../core/errors.js';
import { softmax } from '../../../core/probabilities.js';
import { type OnnxModel, Session, type SessionPlan } from '../../../engine/onnx/session.js';
import { translate } from '../../../engine/onnx/translate.js';
import type { Constants } from '../../../mlpackage/constants.js';
import type { Row } from '../delimited.js';

/** The program is not the decoder that was looked for. */
export class Mismatch extends Error {}

export function expect(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Mismatch(problem);
}

type RowLogits = readonly (readonly number[])[];

/** The same rows on both graphs. */
export interface Comparison {
  readonly fastGraph: OnnxModel;
  readonly tolerance: number;
  faithful(session: Session): Promise<RowLogits>;
  fast(session: Session): Promise<RowLogits>;
}

/** Why a fast graph cannot stand in for the program, if it cannot. `recognise` throws a Mismatch for another model. */
export async function whyNotFast(
  constants: Constants,
  plan: SessionPlan,
  recognise: () => Comparison,
): Promise<string | undefined> {
  let comparison: Comparison;
  try {
    comparison = recognise();
  } catch (error) {
    const isOtherForm =
      error instanceof Mismatch || (error instanceof KevError && error.code === 'unsupported_operation');
    if (isOtherForm) return `it is not recognised as a Kev decoder: ${error.message}`;
    throw error;
  }
  const expected = await withSession(translate(constants.source), plan, comparison.faithful);
  try {
    const actual = await withSession(comparison.fastGraph, plan, comparison.fast);
    const error = Math.max(...expected.map((logits, row) => largestError(actual[row] ?? [], logits)));
    return error <= comparison.tolerance
      ? undefined
      : `its outputs differ from the fast graph's by ${error.toPrecision(2)} on probe inputs`;
  } catch (error) {
    if (error instanceof KevError) return `the fast graph does not run for it (${error.message})`;
    throw error;
  }
}

/** Makes seeded states and rows. */
export function probeMaker(vocabulary: number) {
  let seed = 1;
  const ids = (count: number): Int32Array =>
    Int32Array.from({ length: count }, () => {
      seed = (seed * 48271) % 0x7fffffff;
      return seed % vocabulary;
    });
  const row = (stateTokens: number, length: number, options: number): Row => {
    const optionEnds = Array.from({ length: Math.min(options, length - 1) }, (_, option) => option);
    return { stateTokens, branch: { ids: ids(length), optionEnds } };
  };
  return { ids, row };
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

/** Logits are compared relative to their size. */
function largestError(actual: readonly number[], expected: readonly number[]): number {
  const distance = (a: readonly number[], b: readonly number[]): number =>
    Math.max(...b.map((value, option) => Math.abs(value - (a[option] as number))));
  const size = Math.max(1, ...expected.map(Math.abs));
  return Math.max(distance(actual, expected) / size, distance(softmax(actual), softmax(expected)));
}
