import type { ComputeUnits, EngineName } from '../core/options.js';
import type { ModelDescription, Tensors } from '../core/tensor.js';

/**
 * A loaded package. It knows named tensors and nothing of any one model.
 * Calls may overlap: they run in order, off the JS thread, and Core ML takes those that wait as one batch. So a call's
 * inputs must not change until it settles. Floating outputs are widened to float32.
 * A missing or misshapen input rejects with `prediction_failed`, and the engine stays usable.
 */
export interface Engine {
  readonly name: EngineName;
  /** The units that really compute, which need not be the ones asked for. */
  readonly units: ComputeUnits;
  readonly description: ModelDescription;
  /** Whether each input's last axis may be shorter than described, so that no padding is computed. */
  readonly isUnpadded?: boolean;
  /** How many calls run side by side, if over one does. They may then end in any order. */
  readonly lanes?: number;
  run(inputs: Tensors): Promise<Tensors>;
  /** Refuses new calls with `closed`, waits for admitted ones, then frees the model. Repeatable. */
  close(): Promise<void>;
}
