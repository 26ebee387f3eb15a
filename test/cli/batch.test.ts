import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, linkSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { expect, test, vi } from 'vitest';
import { CLI, expectFailure, runCli } from '../support/cli.js';
import { scratchFile, TWIN_CASES, twinCase, VERSION_1 } from '../support/files.js';
import { readJsonLines, scratchDir, twinModelDir } from '../support/fixtures.js';
import { probabilitiesOf } from '../support/vectors.js';

const MODEL = ['--engine', 'portable', '--model-dir', twinModelDir('qwen2-e8')];
const THREE = twinCase('three-types');
const { state: STATE, questions } = JSON.parse(THREE.request_text);
const SET = ['--questions', scratchFile('set.json', JSON.stringify({ questions }))];
// As it is pasted from a chat.
const SMALL_SET = ['--questions', scratchFile('set.json', '```json\r\n{"ok": {"type": "noul"}}\r\n```\r\n')];

const batch = (args, options) => runCli(['batch', ...MODEL, ...args], options);
const startBatch = (args) => spawn(process.execPath, [CLI, 'batch', ...MODEL, ...args]);
const recordsIn = (stdout) => stdout.trimEnd().split('\n').map(JSON.parse);
const numbered = (count) => Array.from({ length: count }, (_, index) => `ticket ${index}\n`).join('');

test("whole requests get PyTorch's answers in order, and a bad line an error record", async () => {
  const lines = TWIN_CASES.map((each) => each.request_text).toSpliced(2, 0, '{"state": oops}');
  const { status, stdout, stderr } = await batch([scratchFile('in.jsonl', lines.join('\n'))]);
  const records = recordsIn(stdout);
  expect(records.map(({ line }) => line)).toEqual(lines.map((_, index) => index + 1));
  expect(records.splice(2, 1)).toEqual([{ line: 3, error: { code: 'invalid_json', message: expect.any(String) } }]);
  expect(records.map(({ answers }) => Object.values(answers).map((answer) => probabilitiesOf(answer)))).toEqual(
    TWIN_CASES.map((each) => each.questions.map(({ whole }) => whole.map((share) => expect.closeTo(share, 2.5)))),
  );
  expect([status, stderr]).toEqual([3, expect.stringMatching(/line 3: invalid JSON.*\n.* 1 of 13 rows failed/)]);
});

test('CSV gets answer columns, and formulas stay text', async () => {
  const input = scratchFile('in.csv', `\ufeffid;Text;@note\n-5;"${STATE}";=1+1\n2;" +cmd|x";"a\nb"\n3;;\n`);
  const out = join(scratchDir(), 'out.csv');
  expect((await batch([input, ...SET, '--column', 'text', '--out', out])).status).toBe(3);
  const [first, second, third] = parse(readFileSync(out), { columns: true, bom: true });
  const [team, , reply] = THREE.questions.map(({ whole }) => whole);
  expect(first).toMatchObject({ id: '-5', Text: STATE, "'@note": "'=1+1", 'kev.error': '' });
  expect(first['team.answer']).toBe(Object.keys(questions.team.criteria)[team.indexOf(Math.max(...team))]);
  expect(Number(first['team.probability'])).toBeCloseTo(Math.max(...team), 2.5);
  expect(Number(first['reply.noul'])).toBeCloseTo(reply[1], 2.5);
  expect(second).toMatchObject({ Text: "' +cmd|x", "'@note": 'a\nb' });
  expect(third).toMatchObject({ id: '3', 'team.answer': '', 'kev.error': expect.stringMatching(/"text" is empty/) });
  expect(readFileSync(out, 'utf8')[0]).toBe('\ufeff');
});

test('a long row is read whole, or on request cut, marked and counted, or refused', async () => {
  const run = (...flags) =>
    batch([...SMALL_SET, '--max-tokens', '30', ...flags], { input: `hi\n${'word '.repeat(60)}` });
  expect(recordsIn((await run()).stdout).map(({ truncated }) => truncated)).toEqual([undefined, undefined]);
  const cut = await run('--overflow', 'truncate');
  expect(recordsIn(cut.stdout).map(({ truncated }) => truncated)).toEqual([undefined, true]);
  expect(cut).toMatchObject({ status: 0, stderr: expect.stringMatching(/1 of 2 rows did not fit 30 tokens/) });
  const table = parse((await run('--overflow', 'truncate', '--format', 'csv')).stdout, { columns: true });
  expect(table.map((row) => [row['ok.review'], row['kev.truncated']].join())).toEqual([',', 'true,true']);
  expect(recordsIn((await run('--overflow', 'refuse')).stdout)[1].error.code).toBe('state_too_long');
});

test('a live pipe is answered line by line, and the run ends quietly when its reader leaves', async () => {
  const child = startBatch(['-', ...SMALL_SET]);
  const stderr = text(child.stderr);
  child.stdin.on('error', () => undefined).write('first ticket\n');
  expect(JSON.parse((await once(child.stdout, 'data'))[0])).toMatchObject({ line: 1, answers: { ok: {} } });
  child.stdout.destroy();
  // Standard input stays open, so only the closed output can end the run.
  child.stdin.write(numbered(50));
  expect([(await once(child, 'exit'))[0], await stderr]).toEqual([0, '']);
});

test('a killed run resumes with no row lost or doubled', async () => {
  const out = join(scratchDir(), 'out.jsonl');
  const args = [scratchFile('in.txt', numbered(600)), ...SMALL_SET, '--out', out, '--resume'];
  const child = startBatch(args);
  const closed = once(child, 'close');
  await vi.waitUntil(() => statSync(out, { throwIfNoEntry: false })?.size > 1000, { timeout: 100_000, interval: 5 });
  child.kill('SIGKILL');
  await closed;
  truncateSync(out, statSync(out).size - 7);
  expect(await batch(args)).toMatchObject({ status: 0, stderr: expect.stringMatching(/resuming after/) });
  expect(readJsonLines(out).map(({ line }) => line)).toEqual(Array.from({ length: 600 }, (_, index) => index + 1));
});

test('a CSV cut inside a quoted cell resumes, remembers its failures, and refuses every change', async () => {
  const input = scratchFile('in.csv', 'id,text\n1,\n2,fine\n3,"two\nlines"\n4,last\n');
  const out = join(scratchDir(), 'out.csv');
  const resume = (...flags) => batch([input, ...SMALL_SET, '--column', 'text', '--out', out, '--resume', ...flags]);
  await resume();
  const whole = readFileSync(out, 'utf8');
  truncateSync(out, whole.indexOf('lines'));
  expect(await resume()).toMatchObject({ status: 3, stderr: expect.stringMatching(/after 2 rows\n.*1 of 4 rows/) });
  const rowsOf = (csv) => parse(csv).map((cells) => cells.slice(0, 3));
  expect(rowsOf(readFileSync(out))).toEqual(rowsOf(whole));

  expectFailure(await resume('--model-dir', twinModelDir('qwen3-w8')), 'resume_mismatch', /the model has changed/);
  expectFailure(await resume(...SET), 'resume_mismatch', /the questions have changed/);
  expectFailure(await resume('--temperature', '2'), 'resume_mismatch', /--temperature was 1 and is now 2/);
  const edited = whole.replace(/^2,fine.*\n/m, '');
  writeFileSync(out, edited);
  expectFailure(await resume(), 'resume_mismatch', /edited at the result for line 3/);
  appendFileSync(input, '5,more\n');
  expectFailure(await resume(), 'resume_mismatch', /the input has changed/);
  expect(readFileSync(out, 'utf8')).toBe(edited);
});

test('a run that the first release began resumes', async () => {
  const cwd = scratchDir();
  cpSync(VERSION_1, cwd, { recursive: true });
  const result = await batch(['rows.csv', '--questions', 'question-set.json', '--out', 'out.jsonl', '--resume'], {
    cwd,
  });
  expect(result).toMatchObject({ status: 0, stderr: 'kev-serve: resuming after 1 row\n' });
  expect(readJsonLines(join(cwd, 'out.jsonl')).map(({ id }) => id)).toEqual(['a', 'b', 'c']);
});

test('so does a table, with whole rows, its own columns, and indexes for levels', async () => {
  const cwd = scratchDir();
  cpSync(join(VERSION_1, 'table'), cwd, { recursive: true });
  const out = join(cwd, 'out.csv');
  const whole = readFileSync(out, 'utf8');
  truncateSync(out, whole.indexOf('\nb,') + 5);
  expect((await batch(['rows.csv', '--questions', 'set.json', '--out', 'out.csv', '--resume'], { cwd })).status).toBe(
    0,
  );
  const near = (cell) => (/^\d\.\d+$/.test(cell) ? expect.closeTo(Number(cell), 2.5) : cell);
  expect(parse(readFileSync(out), { cast: (cell) => (/^\d\.\d+$/.test(cell) ? Number(cell) : cell) })).toEqual(
    parse(whole).map((cells) => cells.map(near)),
  );
});

test('a second run on one file is refused', async () => {
  const out = join(scratchDir(), 'out.jsonl');
  const args = ['-', ...SMALL_SET, '--out', out];
  const first = startBatch(args);
  first.stdin.write('one\n');
  await vi.waitUntil(() => statSync(out, { throwIfNoEntry: false })?.size > 0, { timeout: 100_000 });
  const second = await batch([scratchFile('in.txt', 'one\ntwo\n'), ...args.slice(1), '--resume']);
  first.stdin.end();
  await once(first, 'close');
  expectFailure(second, 'file_unwritable', /another run is writing/);
  expect(readJsonLines(out)).toHaveLength(1);
});

test.each([
  [['How many stars?', '--scale', '1,2,3,4,5'], 'q', /^[1-5]$/],
  [['--scale', 'low=Can wait,high=Cannot'], 'q', /^(low|high)$/],
  [['Which team?', '--choice', '@billing,-delivery'], 'q', /^'(@billing|-delivery)$/],
  [['--tags', 'late,broken'], 'tags', /^(late|broken|late, broken|\(none\))$/],
])('the answers to %j are written by name, and eval reads them back', async (question, id, cell) => {
  const out = join(scratchDir(), 'out.csv');
  const { stderr } = await batch([
    scratchFile('in.csv', 'id,text\n1,@shop It broke\n2,Late again\n'),
    ...question,
    '--out',
    out,
  ]);
  expect(stderr).toContain('the model reads only "text"');
  for (const row of parse(readFileSync(out), { columns: true })) expect(row[`${id}.answer`]).toMatch(cell);
  const { stdout } = await runCli(['eval', out, ...question, '--label', `${id}.answer`, '--json', ...MODEL]);
  const reports = Object.values(JSON.parse(stdout).questions);
  expect(reports).toMatchObject(Array(id === 'tags' ? 2 : 1).fill({ scored: 2, accuracy: 1 }));
});

test('rows that the starter cannot read are marked, and counted at the end', async () => {
  const input =
    'Mi pedido no ha llegado y quiero que me devuelvan el dinero cuanto antes.\nMy parcel has not arrived.\n';
  const { stdout, stderr } = await runCli(['batch', 'Is this about a parcel?', '--format', 'tsv'], { input });
  expect(parse(stdout, { columns: true, delimiter: '\t' })).toMatchObject([
    { 'q.review': 'true', 'kev.warnings': expect.stringContaining('not in English') },
    { 'q.review': '', 'kev.warnings': '' },
  ]);
  expect(stderr).toMatch(/1 of 2 rows is mostly not in English.*--model multilingual\n$/);
});

test('faults of the whole run are one line, and no input is overwritten', async () => {
  const input = scratchFile('in.txt', 'hello\n');
  linkSync(input, `${input}.link`);
  const cases = [
    [['--out', `${input}.link`], 'invalid_option', /would overwrite an input/],
    [['--out', SET[1]], 'invalid_option', /would overwrite an input/],
    [['--out', join(scratchDir(), 'no/out.csv')], 'file_unwritable', /folder does not exist/],
    [['--out', scratchFile('labels.csv', 'text,ok\nhi,yes\n')], 'invalid_option', /so it is not replaced/],
    [['--resume'], 'invalid_option', /give --out/],
    [['--resume', '--out', scratchFile('other.jsonl', 'mine\n')], 'resume_mismatch', /checkpoint.*missing/],
    [['--max-tokens', '5'], 'branch_too_long', /"team"/],
  ];
  for (const [flags, code, words] of cases) expectFailure(await batch([input, ...SET, ...flags]), code, words);
  expect(readFileSync(input, 'utf8')).toBe('hello\n');
});

test('a terminal gets a bar with an ETA', async () => {
  const asTerminal = { NODE_OPTIONS: '--import data:text/javascript,process.stderr.isTTY=true' };
  const args = [scratchFile('in.txt', numbered(3)), ...SMALL_SET];
  const { stdout, stderr } = await batch(args, { env: asTerminal });
  expect(stderr).toMatch(/\] 100% \| 3 rows \| ETA/);
  expect(recordsIn(stdout)).toHaveLength(3);
});

test('--to-label writes nested fields under their paths, and so can add to its own sheet', async () => {
  const tasks = ['Late', 'Lost'].map((text, id) => ({ id, data: { text }, annotations: [] }));
  const sheet = scratchFile('next.csv', '');
  const args = [scratchFile('tasks.json', JSON.stringify(tasks)), ...SMALL_SET, '--to-label', sheet];
  for (const rows of ['1', '2']) expect((await batch([...args, '--to-label-rows', rows])).status).toBe(0);
  expect(readFileSync(sheet, 'utf8').trim().split('\n').sort()).toEqual(['0,Late,', '1,Lost,', 'id,data.text,ok']);
});

test('--to-label keeps the labels, and the byte order mark, that are saved during the run', async () => {
  const sheet = scratchFile('next.csv', 'text,ok\nEarlier,\n');
  const child = startBatch([...SMALL_SET, '--to-label', sheet]);
  child.stdin.write('Late\n');
  await once(child.stdout, 'data');
  writeFileSync(sheet, '\ufefftext,ok\nEarlier,yes\n');
  child.stdin.end();
  await once(child, 'exit');
  expect(readFileSync(sheet, 'utf8')).toBe('\ufefftext,ok\nEarlier,yes\nLate,\n');
});

test("a folder's one file is an input too, and is not overwritten", async () => {
  const folder = scratchDir();
  const out = join(folder, 'answers.csv');
  writeFileSync(out, 'text,kev.error\nLate,\n');
  expectFailure(await batch([folder, ...SMALL_SET, '--out', out]), 'invalid_option', /would overwrite an input/);
});
