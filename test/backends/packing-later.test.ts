import { cpSync, renameSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { packingLater } from '../../dist/backends/packing-later.js';
import type { PortableWorker } from '../../dist/engine/onnx/serve-programs.js';
import { Kev } from '../../dist/index.js';
import { WorkerClient } from '../../dist/threads/client.js';
import { editFile, filesOf } from '../support/edit-package.js';
import { twinModelDir } from '../support/fixtures.js';
import { CASES, expectAnswers } from '../support/http.js';
import { expectReference, FUSED_PACKAGE, kev08bCopy, requestOf } from '../support/kev-0.8b.js';

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** A twin that counts as large. Its packing begins when the test calls `pack`. */
async function loadAsLarge(modelDir, weights) {
  truncateSync(weights, 128 * 2 ** 20);
  const [calls, notices] = [vi.spyOn(WorkerClient.prototype, 'call'), []];
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const kev = await Kev.load({ modelDir, engine: 'portable', onNotice: (notice) => notices.push(notice) });
  onTestFinished(() => kev.close());
  const packingTimer = timers.mock.calls.findLastIndex(([, ms]) => ms === 1000);
  clearTimeout(timers.mock.results[packingTimer].value);
  const lastCall = (name, worker = undefined) =>
    calls.mock.calls.findLastIndex(
      ([method], at) => method === name && (!worker || calls.mock.contexts[at] === worker),
    );
  const lastWorker = () => calls.mock.contexts[lastCall('run')] as WorkerClient<PortableWorker>;
  const lastWeights = () => (calls.mock.calls[lastCall('load', lastWorker())][1] as { weights: string }).weights;
  return { kev, notices, lastWorker, lastWeights, pack: timers.mock.calls[packingTimer][0] as () => void };
}

test("a large model gives transformers' answers before its weights are packed, and after", async () => {
  const modelDir = kev08bCopy();
  const weights = join(modelDir, FUSED_PACKAGE, 'Data/com.apple.CoreML/weights/weight.bin');
  const { kev, notices, lastWorker, lastWeights, pack } = await loadAsLarge(modelDir, weights);
  const check = async (name) => expectReference(await kev.decide(JSON.parse(requestOf(name))), name);
  await check('questions-12');
  const interim = lastWorker();
  await interim.call('makeRoom', undefined);
  // The first is answered from the cached state.
  for (const name of ['questions-12', 'state-385']) await check(name);
  expect(lastWeights()).toBe('interim');
  pack();
  while (interim.isAlive) await check('three-types');
  await check('state-385');
  expect([lastWeights(), notices]).toEqual(['packed', []]);
});

test('a model whose files are replaced or deleted before packing keeps its answers, and says that it is slower', async () => {
  const modelDir = twinModelDir('qwen2-e8');
  const { weights } = filesOf(modelDir);
  cpSync(weights, `${weights}.new`);
  editFile(`${weights}.new`, (bytes) => bytes.fill(0, 4096));
  const { kev, notices, lastWorker, lastWeights, pack } = await loadAsLarge(modelDir, weights);
  const check = async (each) => expectAnswers((await kev.decide(JSON.parse(each.request_text))).answers, each);
  await check(CASES[4]);
  await lastWorker().call('makeRoom', undefined);
  renameSync(`${weights}.new`, weights);
  pack();
  await lastWorker().call('makeRoom', undefined);
  for (const each of CASES.slice(0, 2)) await check(each);
  rmSync(modelDir, { recursive: true });
  for (const each of CASES.slice(2, 4)) await check(each);
  expect([lastWeights(), notices]).toEqual(['interim', [expect.stringMatching(/stay slower.*changed or removed/)]]);
});

function withFakes() {
  vi.useFakeTimers();
  const [interim, packed] = ['interim', 'packed'].map((name) => ({ run: async () => name, close: vi.fn() }));
  const loading = { finish: undefined, fail: undefined };
  const options = { isUnchanged: vi.fn(() => true), notify: vi.fn() };
  const open = () =>
    new Promise<typeof packed>((resolve, fail) => Object.assign(loading, { finish: () => resolve(packed), fail }));
  const closes = () => [interim, packed].map(({ close }) => close.mock.calls.length);
  return { engine: packingLater(interim, open, options), loading, closes, ...options };
}

test('weights that were packed while the files changed never answer', async () => {
  const { engine, loading, closes, isUnchanged, notify } = withFakes();
  await vi.runAllTimersAsync();
  isUnchanged.mockReturnValue(false);
  loading.finish();
  await vi.runAllTimersAsync();
  expect([await engine.run(0), closes()]).toEqual(['interim', [0, 1]]);
  expect(notify).toHaveBeenCalledOnce();
});

test('a failure to pack costs only speed, and its reason is told', async () => {
  const { engine, loading, notify } = withFakes();
  await vi.runAllTimersAsync();
  loading.fail(new Error('out of memory'));
  await vi.runAllTimersAsync();
  expect([await engine.run(0), notify.mock.calls]).toEqual(['interim', [[expect.stringContaining('out of memory')]]]);
});

test('closing prevents packing that has not begun, and frees the result of packing that has', async () => {
  const early = withFakes();
  await early.engine.close();
  await vi.runAllTimersAsync();
  expect([early.loading.finish, early.closes()]).toEqual([undefined, [1, 0]]);

  const late = withFakes();
  await vi.runAllTimersAsync();
  const closing = late.engine.close();
  late.loading.finish();
  await closing;
  expect(late.closes()).toEqual([1, 1]);
});
