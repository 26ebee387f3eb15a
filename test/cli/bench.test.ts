import { expect, test } from 'vitest';
import { percentile } from '../../dist/jobs/bench.js';
import { expectFailure, runCli } from '../support/cli.js';
import { twinModelDir } from '../support/fixtures.js';

const bench = (flags, options = {}) =>
  runCli(['bench', '--model-dir', twinModelDir('qwen2-e8'), '--seconds', '0.01', ...flags], options);

test("bench reports the user's own request on the engine that ran", async () => {
  const input = '{"state": "", "questions": {"q": {"type": "score", "criteria": ["", ""]}}}';
  const { status, stdout } = await bench(['--engine', 'portable', '--request-json', '-', '--json'], { input });
  const [result, ...others] = JSON.parse(stdout).results;
  expect([status, others]).toEqual([0, []]);
  // Only the seven delimiters.
  expect(result).toMatchObject({ input_tokens: 7, served_by: { engine: 'portable', units: 'cpu', graph: 'fast' } });
  expect(result.samples).toBeGreaterThanOrEqual(5);
  expect(result.p95_ms).toBeGreaterThanOrEqual(result.p50_ms);
  expect(Math.min(result.load_ms, result.p50_ms, result.requests_per_second)).toBeGreaterThan(0);
});

test.skipIf(process.platform === 'darwin')(
  'off macOS the table has one row, and Core ML is refused by name',
  async () => {
    expect((await bench([])).stdout).toMatch(
      /^model +engine .* requests\/s\nqwen2_e8\w+ +portable +cpu( +[\d.]+){5}\n$/,
    );
    expectFailure(await bench(['--engine', 'coreml']), 'engine_unavailable', /macOS/);
  },
);

test('a flag before the command is refused, not ignored', async () => {
  expectFailure(await runCli(['--model-dir', 'mine', 'bench']), 'invalid_option', /--model-dir stands before/);
});

test('percentiles go by nearest rank', () => {
  const values = Array.from({ length: 20 }, (_, index) => index + 1);
  expect([percentile(values, 0.5), percentile(values, 0.95), percentile([7], 0.95)]).toEqual([10, 19, 7]);
});
