import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { bertNetwork, readSettings } from '../../../dist/embedders/bert/folder.js';
import { Embedders } from '../../../dist/embedders/index.js';
import { locateEncoder } from '../../../dist/embedders/locate.js';
import { PooledEmbedder } from '../../../dist/embedders/pooled-embedder.js';
import { leastCosine, REFERENCE } from '../../support/embedders.js';
import { hasTool } from '../../support/tools.js';
import { hasCoremltools, simulatedHalf } from './simulated.js';

// These download the publishers' real weights into the Hub cache, about 1.2 GB.

const cacheDir = mkdtempSync(join(tmpdir(), 'kev-encoders-'));
afterAll(() => rmSync(cacheDir, { recursive: true }));
const options = { cacheDir, download: true, engine: 'portable' };

const CASES = [
  { name: 'e5-small-v2', frozen: REFERENCE.models['intfloat/e5-small-v2'] },
  ...Object.entries(REFERENCE.models).map(([repo, frozen]) => ({ name: `${repo}@${frozen.commit}`, frozen })),
];

describe.each(CASES)('$name', { timeout: 300_000 }, ({ name, frozen }) => {
  async function expectReference(embedder) {
    const embeddings = await embedder.embed(REFERENCE.texts).finally(() => embedder.close());
    expect(embedder.revision).toBe(frozen.commit);
    expect(leastCosine(embeddings, frozen.last, 0)).toBeGreaterThan(0.999);
    expect(leastCosine(embeddings, frozen.middle, 1)).toBeGreaterThan(0.999);
  }

  test("gives sentence-transformers' vectors on the portable engine", async () => {
    await expectReference(await new Embedders(options).get({ id: name }));
  });

  if (hasTool(hasCoremltools, 'coremltools, from .ci/install-coremltools')) {
    test('opens in coremltools, and gives those vectors with fp16 simulated', async () => {
      const folder = await locateEncoder(name, options);
      const network = bertNetwork(name, { folder, cacheDir, settings: await readSettings(folder) }, true);
      await expectReference(await PooledEmbedder.open(network, simulatedHalf));
    });
  }
});
