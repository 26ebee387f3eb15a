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
async function embed() {
  const embedders = new Embedders({ engine: 'coreml', cacheDir: scratchDir() });
  try {
    return await (await embedders.get({ id: 'e5-small-v2' })).embed(REFERENCE.texts);
  } finally {
    await embedders.close();
  }
}

describeNative('the bundled embedder on Core ML, replayed by the double', () => {
  it('packs twelve texts into one pass, and notices wrong vectors on its first run', async () => {
    const machine = enterMachine(await buildAddon());
    await recordAllWhile([PROGRAM], embed);
    const embeddings = await embed();
    expect(leastCosine(embeddings, FROZEN.last, 0)).toBeGreaterThan(0.999);
    expect(leastCosine(embeddings, FROZEN.middle, 1)).toBeGreaterThan(0.999);
    // The check takes two passes.
    expect(machine.events('predict')).toHaveLength(3);

    inject('collapse-middle');
    await expect(embed()).rejects.toThrow(/other vectors than the portable engine/);
  });
});
