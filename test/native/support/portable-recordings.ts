import { vi } from 'vitest';
import { narrowHalf } from '../../../dist/core/half.js';
import { CoreMLEngine } from '../../../dist/engine/coreml/coreml-engine.js';
import { readFunctions } from '../../../dist/mlpackage/package.js';
import { contractInputs } from '../../backends/engine-contract.js';
import { openProgram } from '../../support/backends.js';
import { TINY_PACKAGE } from '../../support/fixtures.js';
import { recordModel } from './recordings.js';
import { sharedFolder } from './shared.js';

/** Calls `use` with a function that runs inputs on the portable engine and teaches the double the outputs. */
async function withRecorder(packagePath, use) {
  const engine = await openProgram('portable', { packagePath });
  const record = recordModel(packagePath, engine.description);
  try {
    await use(async (inputs) => {
      const outputs = await engine.run(inputs);
      record(inputs, outputs);
      return outputs;
    });
  } finally {
    await engine.close();
  }
}

/** The contract builds these inputs from the reference rows, so whatever gets an answer has packed them exactly. */
export function recordTinyModel() {
  return sharedFolder('tiny-recorded', () =>
    withRecorder(TINY_PACKAGE, async (runAndRecord) => {
      for (const inputs of await contractInputs()) await runAndRecord(inputs);
    }),
  );
}

/** The portable engine gives fp32 where Core ML would give fp16. */
function asDeclared(outputs, description) {
  const halves = description.outputs
    .filter(({ dtype }) => dtype === 'float16')
    .map(({ name, dtype }) => [
      name,
      { ...outputs[name], dtype, data: Uint16Array.from(outputs[name].data, narrowHalf) },
    ]);
  return { ...outputs, ...Object.fromEntries(halves) };
}

/** Records whatever `action` asks of the Core ML engine in this process. The programs must all differ in their inputs. */
export async function recordAllWhile(packages, action) {
  const programs = new Map();
  for (const { packagePath, weightsPath } of packages) {
    for (const [name, description] of await readFunctions(packagePath)) {
      const functionName = name === 'main' ? undefined : name;
      const record = recordModel(packagePath, description, functionName, weightsPath);
      programs.set(JSON.stringify(description.inputs), { path: { packagePath, functionName, weightsPath }, record });
    }
  }
  const spy = vi.spyOn(CoreMLEngine.prototype, 'run').mockImplementation(async function (inputs) {
    const program = programs.get(JSON.stringify(this.description.inputs));
    program.engine ??= await openProgram('portable', program.path);
    const outputs = await program.engine.run(inputs);
    program.record(inputs, asDeclared(outputs, this.description));
    return outputs;
  });
  try {
    await action();
  } finally {
    spy.mockRestore();
    await Promise.all([...programs.values()].map(({ engine }) => engine?.close()));
  }
}
