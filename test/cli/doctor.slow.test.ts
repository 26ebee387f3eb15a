import { cpSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { ensureEntry } from '../../dist/store/cache-entry.js';
import { bundledDir } from '../../dist/store/catalogue.js';
import { builtEncoderDir } from '../../dist/store/derived-files.js';
import { expectFailure, runCli } from '../support/cli.js';
import { readJsonLines, scratchDir, twinModelDir } from '../support/fixtures.js';

const doctor = (flags, env = {}) =>
  runCli(['doctor', '--engine', 'portable', ...flags], { env: { KEV_MODEL: undefined, ...env } });

async function reportOf(flags, env = {}) {
  const { status, stdout, stderr } = await doctor(['--json', ...flags], env);
  expect(stderr).toBe('');
  return { status, ...JSON.parse(stdout) };
}

it("the starter matches PyTorch's stored values, and no cache is left behind", async () => {
  const [cache, temporary] = [scratchDir(), scratchDir()];
  const report = await reportOf([], { KEV_CACHE_DIR: cache, TMPDIR: temporary });
  expect(report).toMatchObject({ status: 0, ok: true, model: { name: 'starter' }, reference: { source: 'pytorch' } });
  expect(report.checks).toEqual([expect.objectContaining({ engine: 'portable', units: 'cpu', status: 'passed' })]);
  expect(report.checks[0].max_error).toBeLessThan(0.002);
  expect(report.others).toMatchObject(
    ['starter-1', 'intfloat/e5-small-v2'].map((name) => ({ name, checks: [{ status: 'passed' }] })),
  );
  // int8 is compared with fp32.
  expect(report.others[1].checks[0].max_error).toBeGreaterThan(1e-5);
  expect([...readdirSync(cache), ...readdirSync(temporary).filter((name) => name.startsWith('kev'))]).toEqual([]);
});

it('a downloaded embedder is checked too, and is named if it is damaged', async () => {
  const cache = scratchDir();
  const build = async (folder) => {
    cpSync(bundledDir('e5-small-v2'), folder, { recursive: true });
    truncateSync(join(folder, 'encoder.mlpackage/Data/com.apple.CoreML/weights/weight.bin'), 100);
  };
  await ensureEntry({ path: builtEncoderDir(cache, 'acme/encoder', 'abc'), build });
  const { status, stdout } = await doctor([], { KEV_CACHE_DIR: cache });
  expect([status, stdout.match(/^portable +cpu +\w+/gm).map((row) => row.split(/ +/)[2])]).toEqual([
    1,
    ['passed', 'passed', 'passed', 'failed'],
  ]);
  expect(stdout).toMatch(/^Problem: intfloat\/e5-small-v2: \[package_corrupt\]/m);
});

it.runIf(process.platform === 'linux')("another model's fast graph is compared with its faithful one", async () => {
  const modelDir = twinModelDir('qwen2-l64');
  const { status, stdout } = await runCli(['doctor', '--model-dir', modelDir], { env: { HOME: dirname(modelDir) } });
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Addon +none: Core ML runs only on macOS/m);
  expect(stdout).toMatch(/^Model +qwen2_w8_L64_options8 \(~\/model\/qwen2/m);
  expect(stdout).toMatch(/^coreml +cpu-ne +skipped$/m);
  expect(stdout).toMatch(/^portable +cpu +passed +0\.00\d+ +\d+ ms +\d+ ms +[\d.]+ ms +all on cpu \(fast graph\)$/m);
  expect((await runCli(['doctor', '--engine', 'coreml'])).status).toBe(1);
});

it('one stored value that is 0.03 away fails the check', async () => {
  const modelDir = twinModelDir('qwen2-e8');
  const lines = readJsonLines(join(modelDir, 'expected.jsonl'))
    .slice(0, 2)
    .map(({ request_text, questions }) => ({ request_text, questions: [{ probabilities: questions[0].whole }] }));
  lines[1].questions[0].probabilities[2] += 0.03;
  writeFileSync(join(modelDir, 'reference.jsonl'), lines.map((line) => `${JSON.stringify(line)}\r\n`).join(''));
  expect(await reportOf(['--model-dir', modelDir])).toMatchObject({
    ...{ status: 1, ok: false, problems: [expect.stringMatching(/^portable .* over 0.02/)] },
    checks: [{ status: 'drifted', max_error: expect.closeTo(0.03, 2) }],
  });
});

it('a damaged model and an unwritable cache are both reported', async () => {
  const modelDir = twinModelDir('qwen2-e8');
  truncateSync(join(modelDir, 'qwen2_e8_L128_options32.mlpackage/Data/com.apple.CoreML/weights/weight.bin'), 100);
  expect(
    await reportOf(['--model-dir', modelDir], { KEV_CACHE_DIR: join(import.meta.filename, 'cache') }),
  ).toMatchObject({
    ...{ status: 1, cache: { writable: false }, checks: [{ status: 'failed', error: { code: 'package_corrupt' } }] },
    problems: [expect.stringContaining('[package_corrupt]'), expect.stringContaining('KEV_CACHE_DIR')],
  });
});

it('bad flags and an empty reference are one line', async () => {
  expectFailure(await doctor(['--units', 'cpu-ne']), 'invalid_option', /only units cpu/);
  const modelDir = twinModelDir('qwen2-e8');
  writeFileSync(join(modelDir, 'reference.jsonl'), '');
  expectFailure(await doctor(['--model-dir', modelDir]), 'model_config_invalid', /reference.jsonl/);
});
