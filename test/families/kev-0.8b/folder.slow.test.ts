// Folders in Kev 0.8B's layout, as downloads really leave them.
import { cpSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { modelsIn } from '../../../dist/families/index.js';
import { Kev, predict } from '../../../dist/index.js';
import { readPackage } from '../../../dist/mlpackage/package.js';
import { Decider } from '../../../dist/runtime/decider.js';
import { parseModelName } from '../../../dist/store/hub/model-name.js';
import { runCli } from '../../support/cli.js';
import { QWEN_TOKENIZER, scratchDir } from '../../support/fixtures.js';
import {
  editConfigs,
  expectReference,
  FUSED_PACKAGE,
  fused,
  KEV_08B_DIR,
  kev08bCopy,
  LONG_ROWS,
  otherArithmeticCopy,
  requestOf,
  SHORT_ROWS,
} from '../../support/kev-0.8b.js';
import { filesOf, REPO, startHub } from '../../support/mock-hub.js';

const EMBEDDINGS = 'L512_K16/embeddings.f16';
const WEIGHTS = 'Data/com.apple.CoreML/weights/weight.bin';
const PORTABLE = { engine: 'portable', graph: 'faithful' };
const remove = (dir, ...paths) => {
  for (const path of paths) rmSync(join(dir, path), { recursive: true });
};

it.each([
  ['cut embeddings', (dir) => truncateSync(join(dir, EMBEDDINGS), 1000), 'package_corrupt', /1,000 bytes.*73,728/],
  ['no embeddings', (dir) => remove(dir, 'L512_K16'), 'package_corrupt', /embeddings\.f16 is missing/],
  [
    'a pointer for embeddings',
    (dir) => writeFileSync(join(dir, EMBEDDINGS), 'version https://git-lfs.github.com/spec/v1\n'),
    'lfs_pointer',
    /git lfs pull/,
  ],
  ['cut weights', (dir) => truncateSync(join(dir, LONG_ROWS, WEIGHTS), 9000), 'package_corrupt', /L1024_K80.*is cut/],
  ['no config', (dir) => remove(dir, 'fused/config.json'), 'model_config_invalid', /config\.json is missing/],
  ['no RoPE base', (dir) => editConfigs(dir, { rope_theta: undefined }), 'model_config_invalid', /rope_theta/],
  ['two exports', (dir) => editConfigs(dir, { temperature: 2 }, ['fused']), 'model_config_invalid', /disagree on temp/],
  ['another width', (dir) => editConfigs(dir, { rotary_dim: 4 }), 'model_unsupported', /as cos/],
  ['no tokenizer', (dir) => remove(dir, 'tokenizer.json'), 'tokenizer_missing', /tokenizer\.json/],
  [
    'another tokenizer',
    (dir) => cpSync(join(QWEN_TOKENIZER, 'tokenizer.json'), join(dir, 'tokenizer.json')),
    'delimiter_missing',
    /state delimiter/,
  ],
])('a folder with %s is refused when it loads', async (_, damage, code, words) => {
  const modelDir = kev08bCopy();
  damage(modelDir);
  await expect(Kev.load({ modelDir, ...PORTABLE })).rejects.toMatchObject({
    code,
    message: expect.stringMatching(words),
  });
});

it("a cut in one function's weights is found from any other, and when the model loads", async () => {
  const modelDir = kev08bCopy();
  const weights = join(modelDir, FUSED_PACKAGE, WEIGHTS);
  truncateSync(weights, statSync(weights).size - 1);
  const cut = { code: 'package_corrupt', message: expect.stringMatching(/KevFused.*is cut/) };
  await expect(
    readPackage({ packagePath: join(modelDir, FUSED_PACKAGE), functionName: fused(32) }),
  ).rejects.toMatchObject(cut);
  await expect(Kev.load({ modelDir, ...PORTABLE })).rejects.toMatchObject(cut);
});

it('the fused package and the embeddings are enough for what fits them', async () => {
  const modelDir = kev08bCopy();
  remove(modelDir, SHORT_ROWS, 'L512_K16/config.json', 'L1024_K80', 'config.json');
  await using kev = await Kev.load({ modelDir, ...PORTABLE });
  expect(kev.info).toMatchObject({ max_tokens: 384, max_options: 16 });
  expectReference(await kev.decide(requestOf('state-33')), 'state-33');
  await expect(kev.decide(requestOf('state-385'), { overflow: 'refuse' })).rejects.toMatchObject({
    code: 'state_too_long',
  });
  await expect(kev.decide(requestOf('question-129'))).rejects.toMatchObject({
    code: 'branch_too_long',
    details: { question: 'q0', max_tokens: 128 },
  });
  expect(await kev.countTokens(requestOf('question-129'))).toMatchObject({ fits: false });
  expect(await kev.countTokens(requestOf('question-128'))).toMatchObject({ fits: true });
});

it('a setting that only one config states is enough', async () => {
  const modelDir = kev08bCopy();
  editConfigs(modelDir, { rope_theta: undefined }, ['L512_K16', 'L1024_K80']);
  expectReference(await predict(modelDir, requestOf('question-129'), PORTABLE), 'question-129');
});

it('configs may differ in rounding, in the pad token, and by a null', async () => {
  const modelDir = kev08bCopy();
  editConfigs(modelDir, { pad_id: 7 }, ['fused']);
  editConfigs(modelDir, { temperature: 2.351, rope_theta: null }, ['L512_K16']);
  expectReference(await predict(modelDir, requestOf('fused-and-rows'), PORTABLE), 'fused-and-rows');
});

it("a chosen package needs no other's config, and may be named through a link", async () => {
  const [folder, link] = [kev08bCopy(), join(scratchDir(), 'link')];
  remove(folder, 'L1024_K80/config.json');
  symlinkSync(folder, link, 'junction');
  const result = await predict(link, requestOf('state-1'), { ...PORTABLE, package: join(folder, FUSED_PACKAGE) });
  expectReference(result, 'state-1');
});

it("one package's folder is refused with the model's", async () => {
  await expect(Kev.load({ modelDir: join(KEV_08B_DIR, 'fused') })).rejects.toMatchObject({
    code: 'model_not_found',
    message: expect.stringContaining(`--model-dir ${KEV_08B_DIR}, with --package fused`),
  });
});

it('the reference would notice a question that crossed slot 128', async () => {
  const modelDir = kev08bCopy();
  editConfigs(modelDir, { lane: 192 }, ['fused']);
  const result = await predict(modelDir, requestOf('would-cross-slot-128'), PORTABLE);
  expect(() => expectReference(result, 'would-cross-slot-128')).toThrow(/q1/);
});

it('an unknown package is refused with the choices', async () => {
  await expect(Kev.load({ modelDir: KEV_08B_DIR, package: 'rows' })).rejects.toMatchObject({
    code: 'model_not_found',
    details: { packages: [FUSED_PACKAGE, SHORT_ROWS, LONG_ROWS].map((path) => join(path)) },
  });
});

it('the fingerprint follows the content, embeddings included', async () => {
  const fingerprintOf = async (modelDir) => {
    const decider = await Decider.load({ modelDir, ...PORTABLE });
    return (await decider.identity().finally(() => decider.close())).fingerprint;
  };
  const [copy, original] = [kev08bCopy(), await fingerprintOf(KEV_08B_DIR)];
  expect(await fingerprintOf(copy)).toBe(original);
  writeFileSync(join(copy, EMBEDDINGS), 'other', { flag: 'r+' });
  expect(await fingerprintOf(copy)).not.toBe(original);
});

describe('doctor', () => {
  const doctor = async (modelDir, ...flags) => {
    const { status, stdout } = await runCli([
      'doctor',
      '--model-dir',
      modelDir,
      '--engine',
      'portable',
      '--json',
      ...flags,
    ]);
    return { status, ...JSON.parse(stdout) };
  };

  it('passes it', async () => {
    const checks = [{ status: 'passed', notices: [] }];
    expect(await doctor(KEV_08B_DIR)).toMatchObject({ status: 0, model: { name: 'kev-0.8b-tiny' }, checks });
  });

  it('finds fused weights that differ from those of the rows', async () => {
    const modelDir = kev08bCopy();
    const { blobs } = await readPackage({ packagePath: join(modelDir, FUSED_PACKAGE) });
    const weights = readFileSync(join(modelDir, FUSED_PACKAGE, WEIGHTS));
    for (const { offset, length } of [...blobs.values()].slice(-4)) weights.fill(0, offset, offset + length);
    writeFileSync(join(modelDir, FUSED_PACKAGE, WEIGHTS), weights);
    expect(await doctor(modelDir)).toMatchObject({ status: 1, checks: [{ status: 'drifted' }] });
  });

  it('says when a package is compared only with itself', async () => {
    const checks = [{ notices: expect.arrayContaining([expect.stringContaining('its own reference')]) }];
    expect(await doctor(otherArithmeticCopy(), '--package', 'fused')).toMatchObject({ status: 0, checks });
  });
});

describe('from a Hub', () => {
  it('only the model is downloaded, and then it needs no network', async () => {
    const hub = await startHub(filesOf(KEV_08B_DIR));
    const decide = (env) =>
      runCli(['--model', REPO, '--engine', 'portable', '--request-json', '-'], { env, input: requestOf('state-1') });
    const first = JSON.parse((await decide(hub.env)).stdout);
    expectReference(first, 'state-1');
    expect(first.served_by).toMatchObject({ model: REPO, graph: 'fast' });
    expect(JSON.stringify(hub.calls)).not.toContain('expected.jsonl');
    expect(JSON.parse((await decide({ ...hub.env, HF_HUB_OFFLINE: '1' })).stdout)).toEqual(first);
    expect((await runCli(['models'], { env: hub.env })).stdout).toMatch(new RegExp(`${REPO} .* downloaded`));
  });

  it.each(['L512_K16', SHORT_ROWS])('--package %s answers alone, under the same name', async (name) => {
    const { env } = await startHub(filesOf(KEV_08B_DIR));
    const flags = [
      '--model',
      REPO,
      '--package',
      name,
      '--engine',
      'portable',
      '--graph',
      'faithful',
      '--request-json',
      '-',
    ];
    const { stdout, stderr } = await runCli(flags, { env, input: requestOf('question-128') });
    expect(stdout, stderr).not.toBe('');
    expect(JSON.parse(stdout).served_by).toMatchObject({ model: REPO, passes: ['L512_K16'] });
  });

  it('kev-0.8b takes its own packages, and refuses another before any download', () => {
    for (const name of ['L512_K16', LONG_ROWS])
      expect(parseModelName('kev-0.8b', modelsIn, name).name).toBe('kev-0.8b');
    expect(() => parseModelName('kev-0.8b', modelsIn, 'rows')).toThrow(/choose one of fused.*L512_K16.*L1024_K80/);
  });

  it('kev-0.8b asks for the pinned commit, and refuses other bytes than the published ones', async () => {
    const pinned = { repo: 'FluidInference/kev-0.8b-coreml', commit: '8fa7089169d82a1534a723500ffd7106735b6bc1' };
    const { env } = await startHub(filesOf(KEV_08B_DIR), pinned);
    expect((await runCli(['pull', 'kev-0.8b'], { env })).stderr).toContain('[checksum_mismatch]');
  });
});
