import type { ModelDescription, Tensors } from '../core/tensor.js';

export const COMPUTE_UNITS = ['all', 'cpu', 'cpu-gpu', 'cpu-ne'] as const;
export type ComputeUnits = (typeof COMPUTE_UNITS)[number];

export type EngineName = 'coreml' | 'portable';

/**
 * A loaded package. It knows named tensors and nothing of Kev.
 * Calls may overlap: they run one at a time, in order, off the JS thread. Floating outputs are widened to float32.
 * A missing or misshapen input rejects with `prediction_failed`, and the engine stays usable.
 */
export interface Engine {
  readonly name: EngineName;
  /** The units that really compute, which need not be the ones asked for. */
  readonly units: ComputeUnits;
  readonly description: ModelDescription;
  run(inputs: Tensors): Promise<Tensors>;
  runBatch(batch: readonly Tensors[]): Promise<Tensors[]>;
  /** Refuses new calls with `closed`, waits for admitted ones, then frees the model. Repeatable. */
  close(): Promise<void>;
}
