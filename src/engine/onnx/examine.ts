import { KevError } from '../../core/errors.js';
import type { Constants } from '../../mlpackage/constants.js';
import { disagreement } from './decoder/check.js';
import { recogniseDecoder } from './decoder/recognise.js';
import type { DecoderSpec } from './decoder/spec.js';
import { Mismatch } from './decoder/trace.js';
import { refuseUnknownOperations } from './translate.js';

/**
 * How a package may run. `fast`: as a Kev decoder of free length. `unpadded`: its own program on rows of their real
 * length, which its metadata allows. `faithful`: its own program at its full window.
 */
export type Verdict = { readonly graph: 'fast' | 'unpadded' } | { readonly graph: 'faithful'; readonly reason: string };

export async function examine(constants: Constants): Promise<Verdict> {
  refuseUnknownOperations(constants.source);
  if (constants.source.description.metadata.padding === 'optional') return { graph: 'unpadded' };
  let spec: DecoderSpec;
  try {
    spec = recogniseDecoder(constants);
  } catch (error) {
    const isOtherForm =
      error instanceof Mismatch || (error instanceof KevError && error.code === 'unsupported_operation');
    if (isOtherForm) return { graph: 'faithful', reason: `it is not recognised as a Kev decoder: ${error.message}` };
    throw error;
  }
  const reason = await disagreement(constants, spec);
  return reason === undefined ? { graph: 'fast' } : { graph: 'faithful', reason };
}
