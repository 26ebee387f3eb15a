import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { softmax } from '../../../dist/core/probabilities.js';
import { readHead } from '../../../dist/families/multilingual/head.js';
import { Decider } from '../../../dist/runtime/decider.js';
import { bundledDir, embedderNamed } from '../../../dist/store/catalogue.js';
import { expectFailure, runCli } from '../../support/cli.js';
import { MULTILINGUAL_CASES, requestOf, unpacked } from '../../support/embedders.js';
import { scratchDir } from '../../support/fixtures.js';
import { startHub } from '../../support/mock-hub.js';

// test/integration/embedders runs this model on its real weights.

test.each(MULTILINGUAL_CASES)("the head gives PyTorch's answer on $state", async (each) => {
  const head = await readHead(join(bundledDir('multilingual'), 'head.safetensors'), 384);
  const [state, instruction, ...options] = each.vectors.map(unpacked);
  const logits = head(each.instructions ? instruction : undefined, options, each.type === 'noul')(state);
  expect(softmax(logits)).toEqual(each.probabilities.map((value) => expect.closeTo(value, 2)));
});

describe('on the bundled encoder, which has the same shape', () => {
  let decider: Decider;
  beforeAll(async () => {
    const [modelDir, e5] = [scratchDir(), bundledDir('e5-small-v2')];
    for (const name of ['encoder.mlpackage', 'host.safetensors', 'tokenizer'])
      symlinkSync(join(e5, name), join(modelDir, name));
    const { repo, revision: commit } = embedderNamed('multilingual');
    const settings = JSON.parse(readFileSync(join(e5, 'embedder.json'), 'utf8'));
    writeFileSync(join(modelDir, 'embedder.json'), JSON.stringify({ ...settings, repo, commit }));
    decider = await Decider.load({ modelDir, engine: 'portable' });
  });
  afterAll(() => decider.close());
  const logitsOf = async (json, options) => (await decider.decide(json, options)).questions.map(({ logits }) => logits);
  const close = (logits) => logits.map((value) => expect.closeTo(value, 3));

  test('a question gets the same answer alone, again, and among 255 options of another', async () => {
    const { state, questions } = JSON.parse(requestOf(MULTILINGUAL_CASES[0]));
    const many = { type: 'score', criteria: Array.from({ length: 255 }, (_, level) => `${level}`) };
    const [wide, among] = await logitsOf(JSON.stringify({ state, questions: { many, ...questions } }));
    expect(wide).toHaveLength(255);
    expect(await logitsOf(JSON.stringify({ state, questions }))).toEqual([close(among)]);
  });

  test('a state that is cut gets the answer of its start, and is marked', async () => {
    const ask = (state) => requestOf({ ...MULTILINGUAL_CASES[0], state });
    const cut = await decider.decide(ask(`${'late '.repeat(30)}${'bill '.repeat(30)}`), {
      overflow: 'truncate',
      maxTokens: 32,
    });
    // The question takes 8 tokens, and one opens the state.
    expect(await logitsOf(ask('late '.repeat(23)))).toEqual([close(cut.questions[0].logits)]);
    expect(cut.questions[0]).toMatchObject({ isCut: true, needsReview: true });
  });

  test("teaching shares the model's own encoder, so a copy of its folder needs no download", async () => {
    expect(decider.info.served_by.model).toBe('multilingual');
    const [{ vector }] = await (await decider.embedders.get({ id: 'multilingual' })).embed(['Hallo']);
    expect(Math.hypot(...vector.subarray(0, 384))).toBeCloseTo(1, 4);
  });
});

test("files other than the catalogue's are refused, and nothing is built", async () => {
  const { repo, revision: commit } = embedderNamed('multilingual');
  const hub = await startHub({ 'config.json': Buffer.from('{}') }, { repo, commit });
  const env = { ...hub.env, KEV_CACHE_DIR: scratchDir() };
  expectFailure(await runCli(['pull', 'multilingual'], { env }), 'checksum_mismatch', /catalogue pins/);
  expect((await runCli(['models'], { env })).stdout).toMatch(/^multilingual +480 MB +missing/m);
});
