import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Embedders } from '../../dist/embedders/index.js';
import { bundledDir } from '../../dist/store/catalogue.js';
import { leastCosine, REFERENCE } from '../support/embedders.js';
import { scratchDir } from '../support/fixtures.js';
import { buildAddon } from './support/builds.js';
import { enterMachine, inject } from './support/double.js';
import { recordAllWhile } from './support/portable-recordings.js';
import { describeNative } from './support/tools.js';

const PROGRAM = { packagePath: join(bundledDir('e5-small-v2'), 'encoder.mlpackage') };
const FROZEN = REFERENCE.models['intfloat/e5-small-v2'];

/** Each call has an empty cache, and so makes the first-run check. */
async function embed(texts = REFERENCE.texts) {
  const embedders = new Embedders({ engine: 'coreml', cacheDir: scratchDir() });
  try {
    return await (await embedders.get({ id: 'e5-small-v2' })).embed(texts);
  } finally {
    await embedders.close();
  }
}

const passesOf = (machine) => machine.events('predict').reduce((sum, { passes }) => sum + passes, 0);

describeNative('the bundled embedder on Core ML, replayed by the double', () => {
  it('packs twelve texts into one pass, and notices wrong vectors on its first run', async () => {
    const machine = enterMachine(await buildAddon());
    await recordAllWhile([PROGRAM], embed);
    const embeddings = await embed();
    expect(leastCosine(embeddings, FROZEN.last, 0)).toBeGreaterThan(0.999);
    expect(leastCosine(embeddings, FROZEN.middle, 1)).toBeGreaterThan(0.999);
    // The check takes two passes.
    expect(passesOf(machine)).toBe(3);

    inject('collapse-middle');
    await expect(embed()).rejects.toThrow(/other vectors than the portable engine/);
  });

  it('fills its passes with waiting texts, and gives Core ML several at a time', async () => {
    // With its delimiters, each has 32 tokens, so sixteen fill a pass and leave no padding.
    const texts = Array.from({ length: 128 }, (_, at) => `${at} ${'late '.repeat(29)}`);
    const machine = enterMachine(await buildAddon());
    await recordAllWhile([PROGRAM], () => embed(texts));
    await embed(texts);
    expect(passesOf(machine)).toBe(2 + 8);
    expect(machine.events('predict').length).toBeLessThan(8);
  });
});
