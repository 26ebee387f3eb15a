import { KevError } from '../../core/errors.js';
import { type ModelDescription, sameShape, type TensorSpec, type Tensors } from '../../core/tensor.js';
import type { NativeDescription, NativeFeature } from './addon.js';

export function toModelDescription({ inputs, outputs, metadata }: NativeDescription): ModelDescription {
  return { inputs: inputs.map(toSpec), outputs: outputs.map(toSpec), metadata: Object.fromEntries(metadata) };
}

function toSpec({ name, dtype, shape }: NativeFeature): TensorSpec {
  if (dtype !== 'float64' && dtype !== 'unsupported') return { name, dtype, shape };
  throw new KevError(
    'model_unsupported',
    `the model's "${name}" is not an int32, float32 or float16 tensor; export the model with those types`,
    { details: { name } },
  );
}

/** Core ML may convert an element type or a rank silently, and does not always name the input that it refuses. */
export function checkInputs(specs: readonly TensorSpec[], inputs: Tensors): void {
  for (const { name, dtype, shape } of specs) {
    const given = inputs[name];
    if (given?.dtype === dtype && sameShape(given.shape, shape)) continue;
    const found = given ? `is ${given.dtype} [${given.shape}]` : 'is missing';
    throw new KevError('prediction_failed', `the input "${name}" ${found}; the model takes ${dtype} [${shape}]`, {
      details: { name },
    });
  }
}
