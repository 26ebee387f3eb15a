import { describe, test } from 'vitest';
import { COMPUTE_UNITS } from '../../dist/core/options.js';
import { openProgram } from '../support/backends.js';
import { describeEngineContract } from './engine-contract.js';

/** Apple's hardware computes in fp16. This is also the limit of `kev-serve doctor`. */
const FP16_TOLERANCE = 0.02;

if (process.platform === 'darwin') {
  describe.each(process.env.KEV_CONTRACT_UNITS?.split(',') ?? COMPUTE_UNITS)('real Core ML, units %s', (units) => {
    describeEngineContract('coreml', (packagePath) => openProgram('coreml', { packagePath }, units), FP16_TOLERANCE);
  });
} else {
  test.skip('the engine contract on real Core ML needs macOS');
}
