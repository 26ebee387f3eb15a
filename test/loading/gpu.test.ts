import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, expect, test, vi } from 'vitest';
import { engineUnitsAmong } from '../../dist/jobs/engine-units.js';
import { whyTooSlow } from '../../dist/loading/gpu/speed-rule.js';
import { WorkerClient } from '../../dist/threads/client.js';
import { startGpuWorker } from '../../dist/threads/transport.js';
import { runCli } from '../support/cli.js';
import { scratchDir, twinModelDir } from '../support/fixtures.js';

// What needs a driver is in test/integration/gpu.test.ts.

afterEach(() => vi.useRealTimers());

test.runIf(process.platform === 'linux')('with no driver, the CPU answers after one notice', async () => {
  const flags = ['--request-json', '-', '--model-dir', twinModelDir('qwen2-l64'), '--units', 'cpu-gpu'];
  const input = JSON.stringify({ state: 'Hello', questions: { q: { type: 'noul', instructions: 'Is it polite?' } } });
  const none = join(scratchDir(), 'none.json');
  const { stdout, stderr } = await runCli(flags, { input, env: { VK_ICD_FILENAMES: none, VK_DRIVER_FILES: none } });
  expect(JSON.parse(stdout).served_by).toMatchObject({ engine: 'portable', units: 'cpu', graph: 'fast' });
  expect(stderr).toMatch(/^kev-serve: .*GPU.*, so units cpu-gpu run on the CPU\n$/);
});

test('only a quicker GPU is used', () => {
  expect(whyTooSlow(9, 10)).toBeUndefined();
  expect(whyTooSlow(11, 10)).toContain('11.0 ms against 10.0 ms');
});

test('doctor and bench try the GPU only when it is named', () => {
  expect(engineUnitsAmong({ engine: 'portable' })).toEqual([{ engine: 'portable', units: 'cpu' }]);
  const named = { engine: 'portable', units: 'cpu-gpu' } as const;
  expect(engineUnitsAmong(named)).toEqual([named]);
});

test('a GPU worker may idle, and is ended after five minutes without a reply', async () => {
  const script = join(scratchDir(), 'worker.mjs');
  writeFileSync(script, `process.on('message', ({ id, method }) => method === 'ping' && process.send({ id }));`);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const worker = new WorkerClient<Record<string, () => void>>(
    pathToFileURL(script),
    'engine',
    'prediction_failed',
    startGpuWorker,
  );
  await worker.call('ping', undefined);
  vi.advanceTimersByTime(3_600_000);
  const hung = worker.call('hang', undefined);
  vi.advanceTimersByTime(299_000);
  expect(worker.isAlive).toBe(true);
  vi.advanceTimersByTime(1000);
  await expect(hung).rejects.toMatchObject({
    code: 'prediction_failed',
    message: expect.stringContaining('5 minutes'),
  });
  await worker.terminate();
});
