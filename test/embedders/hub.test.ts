import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { narrowHalf } from '../../dist/core/half.js';
import { toHalves } from '../../dist/embedders/bert/narrow.js';
import { safetensorsFile } from '../../dist/embedders/bert/safetensors.js';
import { bundledDir } from '../../dist/store/catalogue.js';
import { expectFailure, runCli } from '../support/cli.js';
import { scratchDir } from '../support/fixtures.js';
import { startHub } from '../support/mock-hub.js';

// Models that are refused, and damaged files. test/integration/embedders builds packages from real weights.

const REPO = 'acme/encoder';
const CONFIG = {
  model_type: 'bert',
  hidden_size: 384,
  num_hidden_layers: 6,
  num_attention_heads: 12,
  intermediate_size: 1536,
  max_position_embeddings: 512,
};
const module = (name, path) => ({ type: `sentence_transformers.models.${name}`, path });
const MODULES = [module('Transformer', ''), module('Pooling', '1_Pooling')];
const weightsOf = (tensors) =>
  Buffer.concat(safetensorsFile(tensors).map((part) => new Uint8Array(part.buffer, part.byteOffset, part.byteLength)));
const table = (...values) => ({
  shape: [1, 384],
  data: Float32Array.from({ length: 384 }, (_, at) => values[at] ?? 0),
});

async function publish(changes = {}) {
  const files = Object.entries({
    'config.json': CONFIG,
    'modules.json': MODULES,
    '1_Pooling/config.json': { pooling_mode_mean_tokens: true },
    'sentence_bert_config.json': {},
    'tokenizer.json': readFileSync(join(bundledDir('e5-small-v2'), 'tokenizer/tokenizer.json')),
    'model.safetensors': weightsOf({ 'embeddings.word_embeddings.weight': table() }),
    ...changes,
  }).flatMap(([path, value]) =>
    value ? [[path, Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value))]] : [],
  );
  const hub = await startHub(Object.fromEntries(files), { repo: REPO });
  const cache = scratchDir();
  const pull = (env = {}) =>
    runCli(['pull', '--embedder', REPO], { env: { ...hub.env, KEV_CACHE_DIR: cache, ...env } });
  return { hub, pull, cache };
}

describe('refused by name, before any large download', () => {
  test.each([
    [{ 'config.json': { model_type: 'mpnet' } }, 'has the architecture "mpnet"'],
    [{ 'config.json': { ...CONFIG, auto_map: { AutoModel: 'own.Model' } } }, 'needs code of its own'],
    [{ 'config.json': { ...CONFIG, hidden_size: 1024, num_hidden_layers: 24 } }, 'is 1024 wide and has 24 layers'],
    [{ 'config.json': { ...CONFIG, hidden_act: 'relu' } }, 'has the activation "relu"'],
    [{ 'config.json': { ...CONFIG, position_embedding_type: 'alibi' } }, 'has "alibi" positions'],
    [{ 'config.json': undefined }, 'has no config.json'],
    [{ 'modules.json': [...MODULES, module('Dense', '2_Dense')] }, 'has a "Dense" module'],
    [{ '1_Pooling/config.json': { pooling_mode_lasttoken: true } }, 'pools its tokens by "lasttoken"'],
    [{ 'model.safetensors': undefined, 'pytorch_model.bin': Buffer.from('pickle') }, 'has no model.safetensors'],
  ])('%#: $1', async (changes, problem) => {
    const { hub, pull } = await publish(changes);
    expectFailure(await pull(), 'model_unsupported', `${REPO} ${problem}`);
    expect(['.safetensors', '.bin', 'tokenizer.json'].flatMap(hub.downloads)).toEqual([]);
  });
});

test.each([
  ['is cut or is not a safetensors file', weightsOf({ words: table() }).subarray(0, -4)],
  ['has no usable tensor embeddings_token_type', weightsOf({ 'embeddings.word_embeddings.weight': table() })],
  ['is not finite', weightsOf({ 'embeddings.word_embeddings.weight': table(1, Number.NaN) })],
])('a weight file that %s leaves no package', async (problem, bytes) => {
  const { pull, cache } = await publish({ 'model.safetensors': bytes });
  expectFailure(await pull(), 'package_corrupt', problem);
  expect(readdirSync(join(cache, 'encoders/v1'))).toEqual([]);
});

test('offline, a missing model names the switch, and a download that was damaged since names its repair', async () => {
  const { hub, pull } = await publish();
  const offline = async () => (await pull({ HF_HUB_OFFLINE: '1' })).stderr;
  expect(await offline()).toMatch(/acme\/encoder is not in the Hub cache.*unset HF_HUB_OFFLINE/);
  expect(hub.calls).toEqual([]);
  await pull();
  const path = realpathSync(join(hub.folder, 'snapshots', hub.commit, 'model.safetensors'));
  writeFileSync(path, readFileSync(path).fill(1, 200));
  expect(await offline()).toMatch(/model.safetensors is damaged; to repair it, run "kev-serve pull --embedder acme/);
  await pull();
  expect(hub.downloads('.safetensors')).toHaveLength(2);
});

test('an embedder is no model', async () => {
  const outcome = await runCli(['ask', 'Is it late?', '--model', 'e5-small-v2'], { input: 'Hello' });
  expectFailure(outcome, 'model_unsupported', /answers no questions.*--embedder/);
});

test('weights are rounded to the nearest fp16 value', () => {
  const values = Float32Array.of(0, -0, 1, -2.5, 0.1, 1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 - 2 ** -12, 6e-5, 3e-7, 65_504);
  expect([...toHalves(values)]).toEqual(Array.from(values, narrowHalf));
  expect(toHalves(Float32Array.of(70_000))).toBeUndefined();
});
