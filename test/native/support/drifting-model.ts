import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { Decider } from '../../../dist/api/decider.js';
import { openPortableEngine } from '../../../dist/api/portable-engine.js';
import { fitRequest } from '../../../dist/core/fit.js';
import { rowTensors } from '../../../dist/core/row-tensors.js';
import { PROBE_REQUESTS, WARM_UP_REQUEST } from '../../../dist/jobs/doctor/cases.js';
import { twinModelDir } from '../../support/fixtures.js';
import { recordModel } from './recordings.js';

/** The rows that doctor sends to a package, as tensors. */
async function doctorsInputs(modelDir) {
  const decider = await Decider.load({ modelDir, engine: 'portable', graph: 'faithful' });
  const { runner, encoder } = decider.model;
  const tensorsOf = (request) => {
    const { state, rows } = fitRequest(request, runner.window, 'truncate');
    return rows.map((row) => rowTensors(state, row, runner.window, encoder.loaded.padId));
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
  const engine = await openPortableEngine({ packagePath: packageIn(source) });
  const outputs = await engine.runBatch(inputs).finally(() => engine.close());

  return drifts.map((drift) => {
    const modelDir = twinModelDir('qwen2-e8');
    // The double knows a model by its bytes.
    appendFileSync(join(packageIn(modelDir), 'Data/com.apple.CoreML/weights/weight.bin'), `drift ${drift}`);
    const record = recordModel(packageIn(modelDir), engine.description);
    const drifted = structuredClone(outputs);
    const { data } = drifted.at(-1).probabilities;
    data.set([data[0] - drift, data[1] + drift]);
    for (const [index, row] of inputs.entries()) record(row, drifted[index]);
    return modelDir;
  });
}
