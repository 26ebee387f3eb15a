// Kev 0.8B's twin behind the interfaces that know nothing of its family.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { HostedKev } from '../../../dist/electron/index.js';
import { beMainProcess } from '../../electron/support.js';
import { runCli } from '../../support/cli.js';
import { scratchDir } from '../../support/fixtures.js';
import { serveHere } from '../../support/http.js';
import { expectReference, fused, KEV_08B_CASES, KEV_08B_DIR, requestOf } from '../../support/kev-0.8b.js';

const MODEL = ['--model-dir', KEV_08B_DIR, '--engine', 'portable'];

beMainProcess();

it("answers in the double of Electron's utility process, and reports the late load", async () => {
  const phases = [];
  const onProgress = ({ phase }) => phases.push(phase);
  await using kev = await HostedKev.load({ modelDir: KEV_08B_DIR, engine: 'portable', graph: 'faithful', onProgress });
  const result = await kev.decide(requestOf('questions-17'));
  expectReference(result, 'questions-17');
  expect(result.served_by.passes).toEqual([fused(64), fused(64)]);
  expect(phases).toEqual(['reading', 'ready', 'loading', 'ready']);
});

it("batch gives each row's own passes", async () => {
  const names = ['state-1', 'question-129', 'state-32'];
  const { stdout } = await runCli(['batch', ...MODEL, '--graph', 'faithful'], {
    input: names.map(requestOf).join('\n'),
  });
  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(results.map((result) => result.served_by.passes)).toEqual([[fused(32)], ['L512_K16'], [fused(32)]]);
  for (const [index, name] of names.entries()) expectReference(results[index], name);
});

it("eval scores it against the reference's own choices", async () => {
  const { state, questions } = JSON.parse(requestOf('options-16'));
  const [{ row }] = KEV_08B_CASES['options-16'].questions;
  const label = Object.keys(questions.q0.criteria)[row.indexOf(Math.max(...row))];
  const set = join(scratchDir(), 'set.json');
  writeFileSync(set, JSON.stringify({ questions }));
  const flags = ['eval', ...MODEL, '--questions', set, '--column', 'text', '--json'];
  const { status, stdout, stderr } = await runCli(flags, { input: JSON.stringify({ text: state, q0: label }) });
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout).questions.q0).toMatchObject({ scored: 1, accuracy: 1 });
});

it('the server gives the reference, and counts the passes', async () => {
  const server = await serveHere({ model: { modelDir: KEV_08B_DIR, graph: 'faithful' } });
  onTestFinished(server.close);
  const together = await server.post('', requestOf('fused-and-rows'));
  expectReference(together.json, 'fused-and-rows');
  expect(together.headers['x-kev-passes']).toBe(`${fused(64)}=1, L1024_K80=1, L512_K16=1`);

  const apart = await server.post('/separate', requestOf('questions-12'));
  expectReference(apart.json, 'questions-12');
  expect(apart.headers['x-kev-passes']).toBe(`${fused(64)}=12`);
  expect(await server.metric(`kev_passes_total{pass="${fused(64)}"}`)).toBe(13);
});

it('bench times it', async () => {
  const flags = ['bench', ...MODEL, '--seconds', '0.01', '--request-json', '-', '--json'];
  const { stdout, stderr } = await runCli(flags, { input: requestOf('state-1') });
  expect(JSON.parse(stdout).results, stderr).toMatchObject([{ served_by: { model: 'kev-0.8b-tiny' } }]);
});
