import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isConstantOperation } from '../../../dist/mlpackage/constants.js';
import { parseModelFile } from '../../../dist/mlpackage/model-file.js';
import { ROOT } from '../../support/fixtures.js';

// An operation that the Neural Engine cannot take sends the pass to the CPU and back. This reads the graphs against
// its reported limits; it does not show where Core ML runs them.

const [LARGEST_DIMENSION, HIGHEST_RANK] = [16_384, 5];
const MODELS = join(ROOT, 'models');
const programs = readdirSync(MODELS, { recursive: true }).filter((path) => path.endsWith('model.mlmodel'));

/** Token ids are looked up on the CPU before the first layer, so only what follows that counts. */
function faultsOf({ operations }) {
  const [constants, activations, faults] = [new Set(), new Set(), []];
  for (const { type, inputs, outputs } of operations) {
    const names = [...inputs.values()].flat();
    const isActive = names.some((name) => activations.has(name));
    const isLookup = type.startsWith('gather') && constants.has(inputs.get('x')[0]);
    for (const { name, shape, dtype } of outputs) {
      if (isConstantOperation(type)) constants.add(name);
      if (isActive || isLookup || type === 'layer_norm') activations.add(name);
      if (!activations.has(name)) continue;
      if (shape.some((size) => size < 0 || size > LARGEST_DIMENSION)) faults.push(`${name} is [${shape}]`);
      if (shape.length > HIGHEST_RANK) faults.push(`${name} has rank ${shape.length}`);
      if (dtype !== 'fp16' && type !== 'cast') faults.push(`${name} is ${dtype}`);
      if (/^(gather|scatter)/.test(type) && isActive) faults.push(`${name} is a ${type} of computed values`);
    }
  }
  expect(activations.size).toBeGreaterThan(100);
  return faults;
}

test('the walk finds the shipped graphs', () =>
  expect(programs.filter((path) => path.startsWith('starter'))).toHaveLength(3));

test.each(programs)("%s keeps within the Neural Engine's limits", (path) => {
  const { main } = parseModelFile(readFileSync(join(MODELS, path)), path, undefined);
  expect(faultsOf(main)).toEqual([]);
});
