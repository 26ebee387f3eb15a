import { cpSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Kev, predict } from '../../../dist/index.js';
import { SupervisedWorker } from '../../../dist/threads/supervised.js';
import { runCli } from '../../support/cli.js';
import { scratchFile } from '../../support/files.js';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { STARTER_DIR } from '../../support/starter.js';

const PORTABLE = { engine: 'portable' };
const READER_WEIGHTS = 'reader.mlpackage/Data/com.apple.CoreML/weights/weight.bin';
const TOPICS = ['sports', 'politics', 'business', 'science', 'music', 'travel', 'health'];
const topic = {
  type: 'choice',
  instructions: 'What is this about?',
  criteria: Object.fromEntries(TOPICS.map((name) => [name, null])),
};
const shipped = { type: 'noul', instructions: 'Has the parcel shipped?' };

function starterCopy() {
  const modelDir = join(scratchDir(), 'starter');
  cpSync(STARTER_DIR, modelDir, { recursive: true });
  return modelDir;
}

test('the bundled models stay under 110 MB, with no file over 50', () => {
  const folder = join(ROOT, 'models');
  const sizes = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)).size);
  expect(sizes.reduce((a, b) => a + b)).toBeLessThan(110e6);
  expect(Math.max(...sizes)).toBeLessThan(50e6);
});

test('a state is encoded once for all questions, and a question once for all states', async () => {
  await using kev = await Kev.load({ model: 'starter', ...PORTABLE });
  const call = vi.spyOn(SupervisedWorker.prototype, 'call');
  onTestFinished(() => call.mockRestore());
  const tokensEncoded = async (state) => {
    call.mockClear();
    const { usage } = await kev.decide({ state, questions: { topic, shipped } });
    const passes = call.mock.calls.filter(([method, inputs]) => method === 'run' && inputs.positions);
    return [passes.reduce((total, [, { input_ids }]) => total + input_ids.data.length, 0), usage.input_tokens];
  };
  // The state also gets a closing delimiter, which is not counted as input.
  const [first, input] = await tokensEncoded('one two three');
  expect(first).toBe(input + 1);
  expect((await tokensEncoded('four five six seven'))[0]).toBe(6);
});

test('the reader is not loaded for topics; a server still checks it at the start', async () => {
  const modelDir = starterCopy();
  truncateSync(join(modelDir, READER_WEIGHTS), 100_000);
  const state = 'The keeper saved two penalties.';
  expect((await predict(modelDir, { state, questions: { topic } }, PORTABLE)).chosen).toBe('sports');
  const cut = { code: 'package_corrupt', message: expect.stringMatching(/reader.mlpackage.*is cut/) };
  await expect(predict(modelDir, { state, questions: { shipped } }, PORTABLE)).rejects.toMatchObject(cut);
  await expect(Kev.load({ modelDir, ...PORTABLE })).rejects.toMatchObject(cut);
});

test.each([
  ['cut', (path) => truncateSync(path, 500_000), /lacks/],
  ['empty', (path) => truncateSync(path, 0), /not a safetensors/],
  ['missing', rmSync, /is missing/],
])("the host's weights are refused when %s", async (_, damage, words) => {
  const modelDir = starterCopy();
  damage(join(modelDir, 'host.safetensors'));
  await expect(Kev.load({ modelDir, ...PORTABLE })).rejects.toMatchObject({
    code: 'package_corrupt',
    message: expect.stringMatching(words),
  });
});

test('a saved translation is used again, unless it is damaged or its package has changed', async () => {
  const [modelDir, cacheDir] = [starterCopy(), scratchDir()];
  const folder = join(cacheDir, 'translations/v1');
  const ask = () =>
    predict(modelDir, { state: 'It has not shipped.', questions: { shipped } }, { cacheDir, ...PORTABLE });
  const saved = () => readdirSync(folder).map((name) => statSync(join(folder, name)).ino);
  const [first, files] = [await ask(), saved()];
  expect([await ask(), saved()]).toEqual([first, files]);
  expect(files).toHaveLength(2);

  for (const name of readdirSync(folder)) writeFileSync(join(folder, name), 'x'.repeat(100), { flag: 'r+' });
  expect(await ask()).toEqual(first);
  truncateSync(join(modelDir, READER_WEIGHTS), 100_000);
  await expect(ask()).rejects.toMatchObject({ code: 'package_corrupt' });
});

test('a warning is in the result only when needed, and batch says it once', async () => {
  const questions = scratchFile('set.json', JSON.stringify({ topic }));
  const input = 'The match was drawn.\n比赛以平局结束\n他们赢得了选举\n';
  const { stdout, stderr } = await runCli(
    ['batch', '--questions', questions, '--model', 'starter', '--engine', 'portable'],
    { input },
  );
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).warnings?.length),
  ).toEqual([undefined, 1, 1]);
  expect(stderr).toMatch(/^kev-serve: warning: 2 of 3 rows are mostly not in English[^\n]*\n$/);
});
