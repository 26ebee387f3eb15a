// A family that shares nothing with Kev's: a layout, a prompt, a tokenizer and passes of its own.
import { basename, join } from 'node:path';
import { fitRequest } from '../../../dist/families/common/fit.js';
import { packageFingerprint } from '../../../dist/store/fingerprint.js';
import { filesOfPackage } from '../../../dist/store/model-layout.js';

export const PACKAGE = 'toy/letters.mlpackage';
export const ALPHABET = 'alphabet.txt';
const WINDOW = { tokens: 40, options: 3 };

export const toy = {
  modelsIn: (paths) =>
    paths.includes(ALPHABET)
      ? [{ packages: [PACKAGE], wanted: [PACKAGE, ALPHABET], required: [...filesOfPackage(PACKAGE), ALPHABET] }]
      : [],
  async read({ modelDir }) {
    const packagePath = join(modelDir, PACKAGE);
    return {
      plainName: basename(modelDir),
      packages: [packagePath],
      units: 'cpu',
      encoder: { script: new URL('./encoder.mjs', import.meta.url), options: join(modelDir, ALPHABET) },
      fingerprint: (cacheRoot) => packageFingerprint({ packagePath }, cacheRoot),
      programs: async () => [{ packagePath }],
      open: async (backend) => runnerOn(await backend.open({ packagePath }), backend),
    };
  },
};

/** An option's logit is the product of its letter counts with the state's. The package's program computes it. */
function runnerOn(engine, backend) {
  async function logitsOf({ state, options }) {
    const zeros = ({ name, dtype, shape }) => {
      const Values = dtype === 'int32' ? Int32Array : Float32Array;
      return [name, { dtype, shape, data: new Values(shape.reduce((a, b) => a * b)) }];
    };
    const inputs = Object.fromEntries(engine.description.inputs.map(zeros));
    for (const letter of state) inputs.cube.data[letter]++;
    for (const [row, letters] of options.entries())
      for (const letter of letters) inputs.other_cube.data[4 * row + letter]++;
    return [...(await engine.run(inputs)).matmul_transpose_y.data.subarray(0, options.length)];
  }
  return {
    window: WINDOW,
    servedBy: backend.servedBy,
    batchTokens: 0,
    plan(request, fit) {
      const fitted = fitRequest(request, fit, WINDOW.options);
      const steps = request.questions.map(({ prompt }, at) => ({
        tokens: prompt.tokens,
        state: request.state.ids.slice(0, fitted.stateTokensRead[at]),
        options: prompt.options,
      }));
      return { ...fitted, steps };
    },
    run: (steps) => Promise.all(steps.map(async (step) => [await logitsOf(step)])),
    close: () => engine.close(),
  };
}
