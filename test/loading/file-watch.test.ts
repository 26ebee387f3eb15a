import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Kev } from '../../dist/index.js';
import { WorkerClient } from '../../dist/threads/client.js';
import { editFile, filesOf } from '../support/edit-package.js';
import { twinModelDir } from '../support/fixtures.js';
import { CASES, expectAnswers, serveHere } from '../support/http.js';
import { expectReference, kev08bCopy, requestOf } from '../support/kev-0.8b.js';

const zeroed = (bytes) => bytes.fill(0, 4096);

/** Returns a function that undoes it. */
function renameOtherInto(path) {
  cpSync(path, `${path}.new`);
  editFile(`${path}.new`, zeroed);
  renameSync(path, `${path}.old`);
  renameSync(`${path}.new`, path);
  return () => renameSync(`${path}.old`, path);
}

async function serveTwin() {
  const calls = vi.spyOn(WorkerClient.prototype, 'call');
  const modelDir = twinModelDir('qwen2-e8');
  const server = await serveHere({ model: { modelDir } });
  onTestFinished(() => server.close());
  const workerOf = (method) => calls.mock.contexts[calls.mock.calls.findIndex(([name]) => name === method)];
  const workers = { engine: workerOf('run'), tokenizer: workerOf('encodeRequest') };
  calls.mockRestore();
  const ask = (index) => server.post('', CASES[index].request_text);
  return { ...server, modelDir, workers, ask };
}

test('a loaded model keeps its answers when its weights are replaced, and when its folder is deleted', async () => {
  const { modelDir, ask, get } = await serveTwin();
  renameOtherInto(filesOf(modelDir).weights);
  expectAnswers((await ask(0)).json.answers, CASES[0]);
  rmSync(modelDir, { recursive: true });
  expectAnswers((await ask(1)).json.answers, CASES[1]);
  expect((await get('/readyz')).status).toBe(200);
});

test('no worker restarts on changed files, and the server is not ready until they are back', async () => {
  const { modelDir, workers, ask, get, metric } = await serveTwin();
  const files = { engine: filesOf(modelDir).weights, tokenizer: join(modelDir, 'tokenizer/tokenizer.json') };
  for (const [name, path] of Object.entries(files)) {
    const undo = renameOtherInto(path);
    await workers[name].terminate();
    const fault = { code: 'load_failed', detail: expect.stringContaining(`${path} was changed or removed`) };
    expect(await ask(0)).toMatchObject({ status: 500, json: fault });
    expect(await get('/readyz')).toMatchObject({ status: 503, json: fault });
    expect(await metric('kev_ready')).toBe(0);
    undo();
    expect((await get('/readyz')).status).toBe(200);
    expectAnswers((await ask(0)).json.answers, CASES[0]);
  }
});

test('weights that are overwritten in place answer nothing', async () => {
  const { modelDir, ask, get } = await serveTwin();
  editFile(filesOf(modelDir).weights, zeroed);
  const fault = { code: 'load_failed', detail: expect.stringContaining('weight.bin was overwritten') };
  expect(await ask(0)).toMatchObject({ status: 500, json: fault });
  expect(await get('/readyz')).toMatchObject({ status: 503, json: fault });
});

test('a pass that is loaded still answers, and another is not loaded from changed files', async () => {
  const modelDir = kev08bCopy();
  const kev = await Kev.load({ modelDir, engine: 'portable', graph: 'faithful' });
  onTestFinished(() => kev.close());
  const ask = (name) => kev.decide(JSON.parse(requestOf(name)));
  await ask('state-32');
  renameOtherInto(join(modelDir, 'L512_K16/embeddings.f16'));
  expectReference(await ask('state-32'), 'state-32');
  await expect(ask('state-33')).rejects.toMatchObject({
    code: 'load_failed',
    message: expect.stringContaining('embeddings.f16 was changed or removed'),
  });
});
