import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it, vi } from 'vitest';
import { CLI, expectFailure, runCli, runNode } from '../support/cli.js';
import { FIXTURES, ROOT, readJsonLines, scratchDir, twinModelDir } from '../support/fixtures.js';
import { filesOf, isWeights, REPO, sha256, startHub } from '../support/mock-hub.js';
import { largestDifference } from '../support/vectors.js';

const [CASE] = readJsonLines(join(FIXTURES, 'twins/qwen2-e8/expected.jsonl'));
const twinHub = () => startHub(filesOf(twinModelDir('qwen2-e8')));
const decide = (flags, env) =>
  runCli(['--request-json', '-', '--engine', 'portable', ...flags], { input: CASE.request_text, env });

function expectAnswer({ status, stdout, stderr }) {
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const { probabilities, served_by } = JSON.parse(stdout);
  expect(largestDifference(probabilities, CASE.questions[0].whole)).toBeLessThan(0.002);
  expect(served_by.model).toBe(REPO);
}

/** NODE_OPTIONS that run `source` before the command. */
function preload(source) {
  const path = join(scratchDir(), 'preload.mjs');
  writeFileSync(path, source);
  return `--import ${pathToFileURL(path)}`;
}

it('a command downloads a missing model, then runs with the Hub stopped and without the network code', async () => {
  const hub = await twinHub();
  const NODE_OPTIONS = preload(`
    import { createRequire } from 'node:module';
    const loaded = () => Object.keys(createRequire(import.meta.url).cache);
    process.on('exit', () => loaded().some((path) => path.includes('undici')) && process.stderr.write('undici'));`);
  const first = await decide(['--model', REPO], { ...hub.env, NODE_OPTIONS });
  expect(first.stderr).toBe('undici');
  expectAnswer({ ...first, stderr: '' });

  await hub.stop();
  expectAnswer(await decide([], { ...hub.env, NODE_OPTIONS, KEV_MODEL: REPO }));
  expect(await runCli(['pull', REPO], { env: hub.env })).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^kev-serve: the cached .* was not checked or updated.*\n$/),
  });
  expect((await runCli(['models'], { env: hub.env })).stdout).toMatch(/^acme\/tiny-kev +\d+ kB +downloaded/m);
  const { models } = JSON.parse((await runCli(['models', '--json'], { env: hub.env })).stdout);
  expect(models.at(-1)).toMatchObject({ name: REPO, path: join(hub.folder, 'snapshots', hub.commit) });
});

it('the library downloads only when asked, and reports progress', async () => {
  const hub = await twinHub();
  const script = `
    const { Kev } = await import('${pathToFileURL(join(ROOT, 'dist/index.js'))}');
    const options = { model: '${REPO}', engine: 'portable' };
    const refusal = await Kev.load(options).catch((error) => error.code);
    const progress = [];
    const kev = await Kev.load({ ...options, download: true, onProgress: (each) => progress.push(each) });
    await kev.close();
    console.log(JSON.stringify({ refusal, last: progress.findLast(({ phase }) => phase === 'downloading') }));`;
  const path = join(scratchDir(), 'script.mjs');
  writeFileSync(path, script);
  const { stdout } = await runNode([path], { env: hub.env });
  const bytes = hub.downloads().reduce((total, call) => total + call.bytes.length, 0);
  expect(JSON.parse(stdout)).toEqual({
    refusal: 'model_not_found',
    last: { phase: 'downloading', bytes, totalBytes: bytes },
  });
});

it('two pulls at once both succeed, and share one download', async () => {
  const hub = await twinHub();
  const asked = () => hub.calls.filter(({ method, path }) => method === 'HEAD' && path.endsWith('weight.bin')).length;
  // Neither gets any content until both have found it missing.
  hub.fault = async ({ method, step }) => {
    if (method === 'GET' && step === 'content') await vi.waitUntil(() => asked() === 2, { timeout: 100_000 });
  };
  const outcomes = await Promise.all([1, 2].map(() => runCli(['pull', REPO], { env: hub.env })));
  const success = { status: 0, stderr: '', stdout: `${join(hub.folder, 'snapshots', hub.commit)}\n` };
  expect(outcomes).toEqual([success, success]);
  expect(hub.downloads('weight.bin')).toHaveLength(1);
});

it('a pull that was killed at 50% is resumed by the next', async () => {
  const hub = await twinHub();
  const stalled = new Promise((resolve) => {
    hub.fault = (call, response) => {
      if (!isWeights(call) || call.headers.range) return false;
      response
        .writeHead(200, { 'content-length': call.bytes.length })
        .write(call.bytes.subarray(0, call.bytes.length / 2));
      resolve(call);
      return true;
    };
  });
  const child = spawn(process.execPath, [CLI, 'pull', REPO], { env: { ...process.env, ...hub.env } });
  const { bytes, path } = await stalled;
  const partial = join(hub.folder, 'blobs', `${sha256(bytes)}.kev-serve.incomplete`);
  await vi.waitUntil(() => statSync(partial).size === bytes.length / 2, { timeout: 100_000 });
  child.kill('SIGKILL');
  await once(child, 'close');

  const { stdout } = await runCli(['pull', REPO], { env: hub.env });
  expect(sha256(readFileSync(join(stdout.trim(), path)))).toBe(sha256(bytes));
  expect(hub.downloads('weight.bin').map(({ headers }) => headers.range)).toEqual([
    undefined,
    `bytes=${bytes.length / 2}-`,
  ]);
});

it('a terminal gets a progress bar, unless it is switched off', async () => {
  const NODE_OPTIONS = preload('process.stderr.isTTY = true;');
  const pull = async (env) =>
    runCli(['pull', REPO], { env: { ...(await twinHub()).env, NODE_OPTIONS, TERM: 'xterm', ...env } });
  expect((await pull({})).stderr).toMatch(/^kev-serve: downloading \[-{24}\] 0%.*\[#{24}\] 100%, (\d+ kB) of \1\n$/s);
  expect((await pull({ HF_HUB_DISABLE_PROGRESS_BARS: '1' })).stderr).toBe('');
});

it('a refused download is one line', async () => {
  const hub = await twinHub();
  hub.fault = (_, response) => response.writeHead(401).end();
  expectFailure(await runCli(['pull', 'kev-0.5b'], { env: hub.env }), 'hub_unauthorized', /kev-0-5b-coreml.*HF_TOKEN/);
  expectFailure(await decide(['--model', REPO], hub.env), 'hub_unauthorized');
});
