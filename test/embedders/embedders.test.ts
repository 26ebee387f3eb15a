import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { DEFAULT_EMBEDDER, Embedders, embedderFor, MINILM } from '../../dist/embedders/index.js';
import { readPackage } from '../../dist/mlpackage/package.js';
import { bundledDir } from '../../dist/store/catalogue.js';
import { bytesUnder } from '../../dist/store/disk-usage.js';
import { cosine, leastCosine, REFERENCE } from '../support/embedders.js';

const embedders = new Embedders({ engine: 'portable', threads: 1 });
afterAll(() => embedders.close());
const e5 = () => embedders.get({ id: DEFAULT_EMBEDDER });
const E5 = REFERENCE.models['intfloat/e5-small-v2'];

test("the bundled embedder gives sentence-transformers' vectors, of the last layer and of layer 8", async () => {
  const embedder = await e5();
  expect(embedder).toMatchObject({ id: 'e5-small-v2', revision: E5.commit, width: 768, layers: 2 });
  const embeddings = await embedder.embed(REFERENCE.texts);
  expect(leastCosine(embeddings, E5.last, 0)).toBeGreaterThan(0.999);
  expect(leastCosine(embeddings, E5.middle, 1)).toBeGreaterThan(0.999);
  for (const { vector } of embeddings) expect(Math.hypot(...vector)).toBeCloseTo(Math.SQRT2, 4);
});

test("a text's vector does not depend on the texts that share its pass", async () => {
  const embedder = await e5();
  const texts = ['', 'Refund, please.', '[SEP] [CLS]', 'The app crashes whenever I open the camera.'];
  const together = await embedder.embed(texts);
  for (const [at, text] of texts.entries()) {
    const [{ vector }] = await embedder.embed([text]);
    expect(Math.max(...vector.map((value, place) => Math.abs(value - together[at].vector[place])))).toBeLessThan(1e-5);
  }
});

test('a long text is the mean of its pieces, so its end counts', async () => {
  const halves = ['The parcel is late. '.repeat(60), 'My password was stolen! '.repeat(60)];
  const [whole, start, end] = await (await e5()).embed([halves.join(''), ...halves]);
  const mean = start.vector.map((value, at) => value + end.vector[at]);
  expect(whole.isCut).toBe(false);
  expect(cosine(whole.vector, mean)).toBeGreaterThan(0.999);
  expect(cosine(whole.vector, start.vector)).toBeLessThan(0.99);
});

test('minilm gives the vectors of 0.1.0, which version 1 taught files were fitted on', async () => {
  const lines = readFileSync(new URL('../fixtures/embedders/minilm-0.1.0.jsonl', import.meta.url), 'utf8');
  const cases = lines.trim().split('\n').map(JSON.parse);
  const embeddings = await (await embedders.get({ id: MINILM })).embed(
    cases.map(({ text, times }) => text.repeat(times)),
  );
  for (const [at, { embedding }] of cases.entries()) {
    expect([...embeddings[at].vector]).toEqual(embedding.map((value) => expect.closeTo(value, 4)));
  }
});

test('the bundled embedder is at most 35 MB, and has no dimension that the Neural Engine refuses', async () => {
  const folder = bundledDir(DEFAULT_EMBEDDER);
  expect(await bytesUnder(folder)).toBeLessThan(35e6);
  const { main } = await readPackage({ packagePath: join(folder, 'encoder.mlpackage') });
  expect(Math.max(...main.operations.flatMap(({ outputs }) => outputs[0].shape))).toBeLessThanOrEqual(16_384);
});

test('another revision, an unknown name and a closed registry are refused', async () => {
  await expect(embedders.get({ id: DEFAULT_EMBEDDER, revision: 'f'.repeat(40) })).rejects.toMatchObject({
    code: 'invalid_taught_file',
  });
  await expect(embedders.get({ id: 'e5' })).rejects.toThrow(/no embedder "e5"; use e5-small-v2, multilingual or a Hub/);
  const closed = new Embedders({});
  await closed.close();
  await expect(closed.get({ id: DEFAULT_EMBEDDER })).rejects.toMatchObject({ code: 'closed' });
});

test('the multilingual model teaches on itself, and any other on the bundled embedder', () => {
  expect(['multilingual', 'starter', 'kev-0.8b'].map(embedderFor)).toEqual([
    'multilingual',
    'e5-small-v2',
    'e5-small-v2',
  ]);
});
