import { cpSync, mkdirSync, readdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectFailure, runCli, runNode } from '../support/cli.js';
import { filesOf } from '../support/edit-package.js';
import { KEV_PACKAGE_NAME, scratchDir, tinyModelDir, twinModelDir } from '../support/fixtures.js';
import { largestDifference, TINY_CASES } from '../support/vectors.js';

const tiny = tinyModelDir();
const REQUEST = '{"state": "Late.", "questions": {"q": {"type": "noul"}}}';
const vectorNamed = (wanted) => TINY_CASES.find(({ name }) => name === wanted);
const ask = (input, modelDir, ...flags) =>
  runCli(['--request-json', '-', '--model-dir', modelDir, '--engine', 'portable', ...flags], { input });

async function answer(...args) {
  const { status, stdout, stderr } = await ask(...args);
  expect(status, stderr).toBe(0);
  return { ...JSON.parse(stdout), stdout, stderr };
}

test('the example ticket gets sensible answers from the starter, which says that it is not Kev', async () => {
  const { status, stdout, stderr } = await runCli(['--request-json', 'examples/ticket.json', '--engine', 'portable']);
  const { answers, served_by } = JSON.parse(stdout);
  expect([status, served_by.model, answers.team.choice]).toEqual([0, 'starter', 'billing']);
  expect(answers.wants_refund.noul).toBeGreaterThan(0.5);
  expect(answers.urgency.score).toBeGreaterThan(1);
  expect(stderr).toMatch(/^kev-serve: [^\n]*starter model, which is not Kev; for Kev, [^\n]+\n$/);
});

test("one question gives the Python runtime's fields, indented, and nothing else", async () => {
  const { request_text, model, input_tokens, questions } = vectorNamed('choice-model-field');
  const { stdout, stderr, ...result } = await answer(request_text, tiny);
  expect(Object.keys(result)).toEqual([
    'model',
    'answers',
    'usage',
    'option_keys',
    'probabilities',
    'chosen',
    'served_by',
  ]);
  expect(result).toMatchObject({ model, option_keys: questions[0].keys, chosen: questions[0].keys[1] });
  expect(result.usage).toEqual({ input_tokens, output_tokens: expect.any(Number) });
  expect(result.served_by).toMatchObject({ model: 'kev_0_5b_fp16_L128_options32', engine: 'portable', units: 'cpu' });
  expect(largestDifference(result.probabilities, questions[0].torch.row)).toBeLessThan(0.002);
  expect(String(result.probabilities[0]).length).toBeGreaterThan(8);
  expect([stdout, stderr]).toEqual([`${JSON.stringify(result, null, 2)}\n`, '']);
});

test('several questions keep their order, even with ids like numbers', async () => {
  const { request_text, questions } = vectorNamed('integer-keys-question-ids');
  const { stdout, ...result } = await answer(request_text, tiny);
  expect(Array.from(stdout.matchAll(/^ {4}"(.*)": \{/gm), ([, id]) => id)).toEqual(questions.map(({ id }) => id));
  expect(result).not.toHaveProperty('chosen');
});

describe.each([[['--max-tokens', '128']], [['--graph', 'faithful']]])('a state that does not fit, with %j', (flags) => {
  const { request_text, questions } = vectorNamed('fit-state-one-over');

  test('is cut on request, with a warning and the counts', async () => {
    const { truncated, usage, probabilities, stderr } = await answer(
      request_text,
      tiny,
      ...flags,
      '--overflow',
      'truncate',
    );
    expect([truncated, usage.input_tokens, usage.state_tokens - usage.state_tokens_used]).toEqual([true, 128, 1]);
    expect(largestDifference(probabilities, questions[0].torch.row)).toBeLessThan(0.002);
    expect(stderr).toMatch(
      new RegExp(`^kev-serve: warning: .*from ${usage.state_tokens} to ${usage.state_tokens_used} tokens.*\n$`),
    );
  });

  test('is read whole', async () => {
    expect(await answer(request_text, tiny, ...flags)).not.toHaveProperty('truncated');
  });

  test('is refused on request', async () => {
    expectFailure(
      await ask(request_text, tiny, ...flags, '--overflow', 'refuse'),
      'state_too_long',
      /the 128 that the model reads/,
    );
  });
});

test('--temperature divides the logits, and --date-facts adds facts', async () => {
  const { request_text, input_tokens, questions } = vectorNamed('dates-string');
  const roots = questions[0].torch.whole.map(Math.sqrt);
  const total = roots.reduce((a, b) => a + b);
  const { probabilities, usage } = await answer(request_text, tiny, '--temperature', '2', '--date-facts');
  expect(usage.input_tokens).toBe(input_tokens);
  expect(
    largestDifference(
      probabilities,
      roots.map((root) => root / total),
    ),
  ).toBeLessThan(0.002);
});

test("onnxruntime's telemetry is off, so it leaves no session files", async () => {
  const env = { TMPDIR: scratchDir(), ORT_DISABLE_TELEMETRY: undefined };
  const { status } = await runCli(['--request-json', '-', '--engine', 'portable'], { input: REQUEST, env });
  expect([status, readdirSync(env.TMPDIR)]).toEqual([0, []]);
});

test('units that the engine lacks run on the CPU, with a notice', async () => {
  const { served_by, stderr } = await answer(REQUEST, twinModelDir('qwen2-e8'), '--units', 'cpu-ne');
  expect(served_by.units).toBe('cpu');
  expect(stderr).toMatch(/^kev-serve: .*Neural Engine.*CPU\n$/);
});

test("of several packages, the catalogue's default answers, else --package must choose", async () => {
  const dir = twinModelDir('qwen2-e8');
  const other = join(dir, 'other.mlpackage');
  cpSync(filesOf(dir).root, other, { recursive: true });
  expectFailure(await ask(REQUEST, dir), 'model_ambiguous', /other\.mlpackage.*--package/);
  expect((await answer(REQUEST, dir, '--package', other)).served_by.model).toBe('other');
  renameSync(other, join(dir, KEV_PACKAGE_NAME));
  expect((await answer(REQUEST, dir)).served_by.model).toBe('kev_0_5b_fp16_L128_options32');
});

test.skipIf(process.platform === 'win32')(
  'a Hub snapshot of links, in a folder with an awkward name, answers as its files do',
  async () => {
    const real = twinModelDir('qwen2-e8');
    const snapshot = join(scratchDir(), 'snap shots', 'é #1');
    for (const entry of readdirSync(real, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())) {
      const target = join(entry.parentPath, entry.name);
      const link = join(snapshot, relative(real, target));
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(relative(dirname(link), target), link);
    }
    expect((await answer(REQUEST, snapshot)).stdout).toBe((await answer(REQUEST, real)).stdout);
  },
);

test('a machine with no onnxruntime binary, as an Intel Mac is, still tokenizes, and explains the engine', async () => {
  const preload = join(scratchDir(), 'no-binary.cjs');
  writeFileSync(preload, "Object.defineProperty(process, 'arch', { value: 'mips' });");
  const flags = ['--request-json', '-', '--model-dir', twinModelDir('qwen2-e8'), '--engine', 'portable'];
  // The tokenizer's failure would be reported first.
  const result = await runCli(flags, { input: REQUEST, env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } });
  expectFailure(result, 'engine_unavailable', /onnxruntime-node does not load.*coreml engine/);
});

test.skipIf(process.platform === 'win32')(
  'on Windows, an onnxruntime that does not load is put down to the Visual C++ runtime first',
  async () => {
    const script = `
    const { Session } = await import('./dist/engine/onnx/session.js');
    Object.defineProperties(process, { platform: { value: 'win32' }, arch: { value: 'x64' } });
    await Session.create({}, {}).catch((error) => console.log(error.code, error.message));`;
    const { stdout } = await runNode(['--input-type=module', '-e', script]);
    expect(stdout).toMatch(
      /^engine_unavailable .* install the newest Microsoft Visual C\+\+ Redistributable .*x64\.exe/,
    );
  },
);
