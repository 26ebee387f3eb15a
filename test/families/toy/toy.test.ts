import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FAMILIES } from '../../../dist/families/index.js';
import { Kev } from '../../../dist/index.js';
import { FIXTURES, scratchDir } from '../../support/fixtures.js';
import { serveHere } from '../../support/http.js';
import { filesOf, REPO, startHub } from '../../support/mock-hub.js';
import { ALPHABET, PACKAGE, toy } from './family.mjs';

FAMILIES.unshift(toy);

const modelDir = join(scratchDir(), 'letters');
cpSync(join(FIXTURES, 'ops/layers.mlpackage'), join(modelDir, PACKAGE), { recursive: true });
writeFileSync(join(modelDir, ALPHABET), 'aeiu');

// As JSON the state has two a's, an e and a u; Kev's outline would drop the null. So the logits are 4, 2 and 0.
const request = {
  state: { aa: null, e: 1 },
  questions: { word: { type: 'choice', criteria: { java: null, blue: null, sir: null } } },
};

/** The graph has halved the logits. */
function expected(temperature) {
  const weights = [8, 4, 0].map((logit) => Math.exp(logit / temperature));
  const [java, blue, sir] = weights.map((weight) => expect.closeTo(weight / (weights[0] + weights[1] + weights[2]), 3));
  return { choice: 'java', probabilities: { java, blue, sir } };
}

test('a family from one folder answers through the library, at an absolute temperature', async () => {
  await using kev = await Kev.load({ modelDir, engine: 'portable' });
  expect(kev.info).toMatchObject({ served_by: { model: 'letters' }, max_tokens: 40, max_options: 3, temperature: 4 });
  expect(await kev.decide(request)).toMatchObject({ answers: { word: expected(4) }, usage: { input_tokens: 9 } });
  expect((await kev.decide(request, { temperature: 2 })).answers.word).toMatchObject(expected(2));
  expect((await kev.decide(request, { temperature: 1e-320 })).probabilities).toEqual([1, 0, 0]);

  const long = { ...request, state: 'a'.repeat(36) };
  await expect(kev.decide(long, { overflow: 'refuse' })).rejects.toMatchObject({ code: 'state_too_long' });
  expect((await kev.decide(long, { overflow: 'truncate' })).usage).toMatchObject({ state_tokens_used: 35 });
});

test('it scans a long state with no code of its own for that', async () => {
  await using kev = await Kev.load({ modelDir, engine: 'portable', overflow: 'scan' });
  const state = 'A banana, a guava. '.repeat(12);
  const { choice, evidence } = (await kev.decide({ ...request, state })).answers.word;
  expect([choice, state.slice(evidence.start, evidence.end)]).toEqual(['java', evidence.text]);
});

test('it answers through the server, with its options in any order', async () => {
  const server = await serveHere({ model: { modelDir } });
  onTestFinished(server.close);
  for (const route of ['', '/separate']) {
    expect((await server.post(route, request)).json.answers.word).toMatchObject(expected(4));
  }
  const { runs } = (await server.post('/permute', { request, question: 'word' })).json;
  expect(new Set(runs.map(({ order }) => String(order))).size).toBeGreaterThan(1);
  for (const run of runs) expect(run).toMatchObject(expected(4));
});

test('its own files are what a Hub is asked for', async () => {
  const hub = await startHub({ ...filesOf(modelDir), 'README.md': Buffer.from('unused') });
  for (const [name, value] of Object.entries(hub.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  await using kev = await Kev.load({ model: REPO, download: true, engine: 'portable' });
  expect((await kev.decide(request)).answers.word).toMatchObject(expected(4));
  expect(JSON.stringify(hub.calls)).not.toContain('README');
});
