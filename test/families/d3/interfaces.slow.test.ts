// d3's twin behind the interfaces that know nothing of its family.
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { HostedKev } from '../../../dist/electron/index.js';
import { beMainProcess } from '../../electron/support.js';
import { expectFailure, runCli } from '../../support/cli.js';
import { D3_DIR, expectReference, requestOf } from '../../support/d3.js';
import { scratchFile } from '../../support/files.js';
import { scratchDir } from '../../support/fixtures.js';
import { filesOf, REPO, startHub } from '../../support/mock-hub.js';
import { flatten, serveAdapters, TEXTS, WIRES } from '../../support/protocols.js';
import { examples, examplesCsv, QUESTIONS } from '../../support/teaching.js';

const MODEL = ['--model-dir', D3_DIR, '--engine', 'portable'];

async function outputOf(args, options = {}) {
  const { status, stdout, stderr } = await runCli(args, options);
  expect(status, stderr).toBe(0);
  return stdout;
}

beMainProcess();

it("answers in the double of Electron's utility process", async () => {
  await using kev = await HostedKev.load({ modelDir: D3_DIR, engine: 'portable' });
  expectReference(await kev.decide(requestOf('ticket')), 'ticket');
});

it('is pulled, listed, and then answers the command by its id', async () => {
  const { env } = await startHub(filesOf(D3_DIR));
  const path = (await outputOf(['pull', REPO], { env })).trim();
  const { models } = JSON.parse(await outputOf(['models', '--json'], { env }));
  expect(models.map(({ name }) => name)).toEqual(expect.arrayContaining(['d3-lite', 'd3-nano', 'd3-mini']));
  expect(models.at(-1)).toMatchObject({ name: REPO, status: 'downloaded', path });
  const flags = ['--model', REPO, '--engine', 'portable', '--request-json', '-'];
  expectReference(JSON.parse(await outputOf(flags, { env, input: requestOf('ticket') })), 'ticket');
});

it('batch answers each row, and refuses a set of 11 levels once', async () => {
  const names = ['ticket', 'row-257', 'state-object'];
  const lines = (await outputOf(['batch', ...MODEL], { input: names.map(requestOf).join('\n') })).trim().split('\n');
  for (const [at, name] of names.entries()) expectReference(JSON.parse(lines[at]), name);

  const set = scratchFile('set.json', JSON.stringify({ q: { type: 'score', criteria: [...'abcdefghijk'] } }));
  const rows = scratchFile('rows.csv', 'id,text\n1,Hello\n');
  expectFailure(
    await runCli(['batch', rows, '--column', 'text', ...MODEL, '--questions', set]),
    'too_many_options',
    /11 levels/,
  );
});

it('is taught, and eval scores what it learnt', async () => {
  const [set, taught] = [scratchFile('set.json', JSON.stringify(QUESTIONS)), join(scratchDir(), 'taught.json')];
  const flags = [...MODEL, '--column', 'text', '--questions'];
  await outputOf(['teach', examplesCsv(examples(60)), ...flags, set, '--out', taught]);
  const report = JSON.parse(await outputOf(['eval', examplesCsv(examples(12, 100)), ...flags, taught, '--json']));
  expect(report.questions).toMatchObject({ desk: { scored: 12, accuracy: 1 }, flagged: { accuracy: 1 } });
});

it('the server gives the reference, also where rows are encoded apart from their questions', async () => {
  const server = await serveAdapters({ model: { modelDir: D3_DIR } });
  onTestFinished(server.close);
  const { json, headers } = await server.post('', requestOf('two-buckets'));
  expectReference(json, 'two-buckets');
  expect(headers['x-kev-passes']).toBe('d3_E256=2, d3_E640=1');
  expectReference((await server.post('/separate', requestOf('ticket'))).json, 'ticket');
  const { predictions } = (await server.call(WIRES.tf.path, WIRES.tf.body(TEXTS))).json;
  const alone = await Promise.all(TEXTS.map((text) => server.answers(text)));
  expect(predictions.map(flatten)).toEqual(alone.map(flatten));
});

it("doctor compares the smaller buckets' answers with the largest's", async () => {
  const report = JSON.parse(await outputOf(['doctor', ...MODEL, '--json']));
  expect(report).toMatchObject({ ok: true, model: { name: 'd3-tiny' }, checks: [{ status: 'passed' }] });
});

it('bench times it', async () => {
  const { results } = JSON.parse(await outputOf(['bench', ...MODEL, '--seconds', '0.01', '--json']));
  expect(results).toMatchObject([{ served_by: { model: 'd3-tiny' } }]);
});
