import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { fittedRows } from '../../../dist/families/common/delimited.js';
import { fitRequest } from '../../../dist/families/common/fit.js';
import { rowTensors } from '../../../dist/families/kev/tensors.js';
import { PROBE_REQUESTS, WARM_UP_REQUEST } from '../../../dist/jobs/doctor/cases.js';
import { Decider } from '../../../dist/runtime/decider.js';
import { openProgram } from '../../support/backends.js';
import { twinModelDir } from '../../support/fixtures.js';
import { recordModel } from './recordings.js';

/** The rows that doctor sends to a package, as tensors. */
async function doctorsInputs(modelDir) {
  const decider = await Decider.load({ modelDir, engine: 'portable', graph: 'faithful' });
  const { window } = decider.model.runner;
  const tensorsOf = (request) => {
    const { stateTokensRead } = fitRequest(request, { maxTokens: window.tokens, overflow: 'truncate' }, window.options);
    const { ids, padId } = request.state;
    return fittedRows(request, stateTokensRead).map((row) => rowTensors(ids, row, window, padId));
  };
  const each = [WARM_UP_REQUEST, ...PROBE_REQUESTS].map((json) => decider.withEncoded(json, {}, tensorsOf));
  return (await Promise.all(each).finally(() => decider.close())).flat();
}

/**
 * One model folder for each drift. The double answers it as the portable engine does, except in the last row,
 * where `drift` of probability moves from the first option to the second.
 */
export async function driftingModels(drifts) {
  const packageIn = (modelDir) => join(modelDir, 'qwen2_e8_L128_options32.mlpackage');
  const source = twinModelDir('qwen2-e8');
  const inputs = await doctorsInputs(source);
  const engine = await openProgram('portable', { packagePath: packageIn(source) });
  const outputs = await Promise.all(inputs.map((each) => engine.run(each))).finally(() => engine.close());

  return drifts.map((drift) => {
    const modelDir = twinModelDir('qwen2-e8');
    // The double knows a model by its bytes.
    appendFileSync(join(packageIn(modelDir), 'Data/com.apple.CoreML/weights/weight.bin'), `drift ${drift}`);
    const record = recordModel(packageIn(modelDir), engine.description);
    const drifted = structuredClone(outputs);
    const { probabilities, logits } = drifted.at(-1);
    logits.data.set([probabilities.data[0] - drift, probabilities.data[1] + drift].map(Math.log));
    for (const [index, row] of inputs.entries()) record(row, drifted[index]);
    return modelDir;
  });
}
