import { appendFileSync, cpSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { exported } from '../formats/support.js';
import { expectFailure, runCli } from '../support/cli.js';
import { scratchFile } from '../support/files.js';
import { readJsonLines, scratchDir, twinModelDir } from '../support/fixtures.js';

const setOf = (questions) => ['--questions', scratchFile('set.json', JSON.stringify(questions))];
const MODEL = ['--engine', 'portable', '--model-dir', twinModelDir('qwen2-e8')];
const OK = setOf({ ok: { type: 'noul' } });
const TEAM = setOf({
  team: { type: 'choice', criteria: { billing: null, technical: null, delivery: null, sales: null } },
});
const LABELLED_ARRAY = JSON.stringify({ items: ['yes', 'no', 'no'].map((ok, at) => ({ text: `ticket ${at}`, ok })) });

const EXPORTS = [
  ['t.xlsx', exported('libreoffice.xlsx'), [...OK, '--column', 'text'], [], [4, 5, 7]],
  ['t.json.gz', gzipSync(LABELLED_ARRAY), [...OK, '--column', 'text'], [], [1, 2, 3]],
  ['t.mbox', exported('python.mbox'), [...TEAM, '--column', 'body'], ['--label', 'team=X-Team'], undefined],
].map(([name, content, flags, labels, lines]) => ({
  ...{ name, content, labels, flags: [...flags, ...MODEL] },
  lines:
    lines ??
    content
      .toString()
      .split('\n')
      .flatMap((line, at) => (line.startsWith('From ') ? at + 1 : [])),
}));

test.each(EXPORTS)('batch resumes $name', async ({ name, content, flags, lines }) => {
  const out = join(scratchDir(), 'out.jsonl');
  const args = ['batch', scratchFile(name, content), ...flags, '--out', out, '--resume'];
  await runCli(args);
  truncateSync(out, readFileSync(out).indexOf('\n') + 9);
  expect(await runCli(args)).toMatchObject({ status: 0, stderr: expect.stringMatching(/resuming after 1 row/) });
  expect(readJsonLines(out).map(({ line, answers }) => answers && line)).toEqual(lines);
});

test.each(EXPORTS)('eval and teach read $name from a pipe', async ({ content: input, flags, labels, lines }) => {
  const { stdout } = await runCli(['eval', ...flags, ...labels, '--json'], { input });
  expect(JSON.parse(stdout).rows).toBe(lines.length);
  // They are too few to teach from, and the refusal counts them.
  const { stderr } = await runCli(['teach', ...flags, ...labels, '--out', join(scratchDir(), 't.json')], { input });
  expect(stderr).toContain(`has labels for ${lines.length} different texts`);
});

test.each([
  ['--sheet', 'xlsxwriter.xlsx', 'März', 'Survey'],
  ['--encoding', 'windows-1251.csv', 'windows-1251', 'koi8-r'],
])('a run does not resume with another %s', async (flag, name, first, second) => {
  const args = ['batch', scratchFile(name, exported(name)), ...OK, ...MODEL, '--out', join(scratchDir(), 'out.jsonl')];
  expect((await runCli([...args, flag, first])).status).toBe(0);
  const { status, stderr } = await runCli([...args, flag, second, '--resume']);
  expect([status, stderr]).toEqual([2, expect.stringMatching(`resume_mismatch.*${flag} was "${first}"`)]);
});

test.each([
  ['tokenizer/tokenizer.json', (path) => appendFileSync(path, '\n')],
  ['kev-serve.json', (path) => writeFileSync(path, '{"graph_temperature": 2, "temperature": 1}')],
])("a run does not resume after the model's %s has changed", async (name, change) => {
  const modelDir = join(scratchDir(), 'model');
  cpSync(twinModelDir('qwen2-e8'), modelDir, { recursive: true, dereference: true });
  const out = join(scratchDir(), 'out.jsonl');
  const args = [
    'batch',
    scratchFile('in.txt', 'hello\n'),
    ...OK,
    ...MODEL,
    '--model-dir',
    modelDir,
    '--out',
    out,
    '--resume',
  ];
  expect((await runCli(args)).status).toBe(0);
  change(join(modelDir, name));
  expectFailure(await runCli(args), 'resume_mismatch', `the model's ${name} has changed`);
});

test('a gzip bomb is refused before any row is answered', async () => {
  const bomb = Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(2 ** 20, 'x\n'))));
  expectFailure(await runCli(['batch', scratchFile('t.gz', bomb), ...OK, ...MODEL]), 'limit_exceeded', /256 MiB/);
});

test("a pipe's code page is found too, and named", async () => {
  const { status, stdout, stderr } = await runCli(['batch', ...OK, ...MODEL, '--format', 'csv'], {
    input: exported('windows-1251.csv'),
  });
  expect([status, stdout, stderr]).toEqual([
    0,
    expect.stringContaining('С меня дважды'),
    expect.stringMatching(/read as windows-1251/),
  ]);
});
