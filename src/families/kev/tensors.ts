import { KevError } from '../../core/errors.js';
import { type ModelDescription, sameShape, type TensorSpec, type Tensors } from '../../core/tensor.js';
import type { Row } from '../common/delimited.js';
import type { Window } from '../family.js';

// The four inputs and two outputs of a package that answers one question a call.

function rowInputSpecs({ tokens, options }: Window): TensorSpec[] {
  return [
    { name: 'attention_mask', dtype: 'int32', shape: [1, tokens] },
    { name: 'decide_map', dtype: 'float32', shape: [1, 1, tokens] },
    { name: 'input_ids', dtype: 'int32', shape: [1, tokens] },
    { name: 'option_map', dtype: 'float32', shape: [1, options, tokens] },
  ];
}

/** The window that the package's own tensors give. */
export function windowOf({ inputs, outputs }: ModelDescription): Window {
  const [, options = 0, tokens = 0] = inputs.find((input) => input.name === 'option_map')?.shape ?? [];
  const expected = rowInputSpecs({ tokens, options });
  const hasInput = ({ name, dtype, shape }: TensorSpec): boolean =>
    inputs.some((input) => input.name === name && input.dtype === dtype && sameShape(input.shape, shape));
  const hasOutput = (name: string): boolean => outputs.some((output) => output.name === name);
  if (inputs.length === expected.length && expected.every(hasInput) && ['logits', 'probabilities'].every(hasOutput)) {
    return { tokens, options };
  }
  const list = (specs: readonly TensorSpec[]): string =>
    specs.map((spec) => `${spec.name} ${spec.dtype}[${spec.shape}]`).join(', ');
  throw new KevError(
    'model_unsupported',
    `the package takes ${list(inputs)} and gives ${list(outputs)}; use a Kev package, which takes input_ids, ` +
      'attention_mask, decide_map and option_map, and gives logits and probabilities',
  );
}

export function rowTensors(
  state: Int32Array,
  { stateTokens, branch }: Row,
  { tokens, options }: Window,
  padId: number,
): Tensors {
  const length = stateTokens + branch.ids.length;
  const ids = new Int32Array(tokens).fill(padId);
  ids.set(state.subarray(0, stateTokens));
  ids.set(branch.ids, stateTokens);
  const decideMap = new Float32Array(tokens);
  decideMap[length - 1] = 1;
  const optionMap = new Float32Array(options * tokens);
  for (const [option, end] of branch.optionEnds.entries()) optionMap[option * tokens + stateTokens + end] = 1;
  return {
    input_ids: { dtype: 'int32', shape: [1, tokens], data: ids },
    attention_mask: { dtype: 'int32', shape: [1, tokens], data: new Int32Array(tokens).fill(1, 0, length) },
    decide_map: { dtype: 'float32', shape: [1, 1, tokens], data: decideMap },
    option_map: { dtype: 'float32', shape: [1, options, tokens], data: optionMap },
  };
}
