import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { beforeAll, expect, test } from 'vitest';
import { serve } from '../release/command.js';
import { expectFailure, runCli } from '../support/cli.js';
import { scratchFile } from '../support/files.js';
import { scratchDir } from '../support/fixtures.js';
import { DESK, examples, examplesCsv, QUESTIONS } from '../support/teaching.js';

const SET = scratchFile('set.json', JSON.stringify(QUESTIONS));
const TAUGHT = join(scratchDir(), 'desks.json');
const FRESH = examples(24, 100);
const STRANGER = {
  state: 'Photosynthesis converts light into chemical energy.',
  labels: { desk: 'west', flagged: true },
};
const run = (command, ...args) => runCli([command, '--model', 'starter', '--engine', 'portable', ...args]);
const teach = (rows, out, ...flags) =>
  run('teach', rows, '--questions', SET, '--column', 'text', '--out', out, ...flags);
const table = (path) => parse(readFileSync(path), { columns: true });
const output = (name) => join(scratchDir(), name);

beforeAll(async () => {
  const { status, stdout } = await teach(examplesCsv(examples(60)), TAUGHT, '--max-error', '10%');
  expect(status).toBe(0);
  expect(stdout).toMatch(/desk +yes +60 +[\d.]+% +100.0% +[01]\.\d{4}/);
});

test('the same labels under other names give the same file', async () => {
  const [rows, out] = [examplesCsv(examples(60), (flagged) => (flagged ? 'Spam' : 'ham')), output('t.json')];
  await teach(rows, out, '--max-error', '10%', '--label-map', 'spam=true,ham=false');
  expect(readFileSync(out, 'utf8')).toBe(readFileSync(TAUGHT, 'utf8'));
});

test('batch takes the file as its questions, marks rows for review, and lists those to label', async () => {
  const [out, next] = [output('out.csv'), output('next.csv')];
  const rows = scratchFile(
    'in.csv',
    `text\n${[...FRESH, STRANGER, STRANGER].map(({ state }) => `"${state}"\n`).join('')}`,
  );
  const args = [rows, '--questions', TAUGHT, '--column', 'text', '--out', out];
  expect(await run('batch', ...args, '--to-label', next, '--to-label-rows', '3')).toMatchObject({
    status: 0,
    stderr: '',
  });
  const answers = table(out);
  expect(answers.slice(0, 24).map((row) => row['desk.answer'])).toEqual(FRESH.map(({ labels }) => labels.desk));
  expect(answers.at(-1)['desk.review']).toBe('true');
  expect(answers.filter((row) => row['desk.review'] === '').length).toBeGreaterThan(16);
  expect(table(next)).toEqual(Array(3).fill({ text: expect.any(String), desk: '', flagged: '' }));

  // The untaught set asks the same questions, and must not finish a taught run.
  expectFailure(await run('batch', ...args.with(2, SET), '--resume'), 'resume_mismatch', /--taught/);
});

test("eval reports what the thresholds gave, each class by the file's name, and the mistakes", async () => {
  const mistakes = output('mistakes.csv');
  // The first row's label is wrong.
  const rows = FRESH.map((row, at) => (at === 0 ? { ...row, labels: { ...row.labels, flagged: false } } : row));
  const args = [
    examplesCsv(rows, (flagged) => (flagged ? 'spam' : 'ham')),
    '--column',
    'text',
    '--label-map',
    'spam=true,ham=false',
    '--json',
  ];
  const { flagged } = JSON.parse(
    (await run('eval', ...args, '--questions', TAUGHT, '--mistakes', mistakes)).stdout,
  ).questions;
  expect(flagged).toMatchObject({
    taught: true,
    classes: [
      { label: 'ham', rows: 13, precision: 1, recall: 12 / 13 },
      { label: 'spam', rows: 11, precision: 11 / 12, recall: 1 },
    ],
  });
  expect(flagged.unreviewed.share).toBe(flagged.unreviewed.rows / 24);
  expect(flagged.unreviewed.rows).toBeGreaterThan(16);
  expect(table(mistakes)).toMatchObject([
    { text: FRESH[0].state, 'kev.question': 'flagged', 'kev.label': 'ham', 'kev.answer': 'spam', 'kev.line': '2' },
  ]);

  const { desk } = JSON.parse(
    (await run('eval', ...args, '--questions', SET, '--threshold', '0', '--mistakes', mistakes)).stdout,
  ).questions;
  expect(desk.unreviewed).toMatchObject({ rows: 24, errors: Math.round(24 * (1 - desk.accuracy)) });
  const confidences = table(mistakes).map((row) => Number(row['kev.probability']));
  expect(confidences.length).toBeGreaterThan(9);
  expect(confidences[0]).toBeGreaterThan(confidences.at(-1));
  expect(confidences).toEqual(confidences.toSorted((a, b) => b - a));
});

test("a server gives taught answers to unchanged clients, from --taught or from a protocol's sets", async () => {
  const [{ state }] = FRESH;
  const answer = { desk: { choice: 'south', taught: true } };
  const call = await serve(['--taught', TAUGHT]);
  expect(await (await call('POST', '/v1/systemone', { state, questions: { desk: DESK } })).json()).toMatchObject({
    answers: answer,
  });

  const sets = scratchDir();
  cpSync(TAUGHT, join(sets, 'desks.json'));
  const callSets = await serve(['--protocols', 'tf', '--sets', sets]);
  expect(await (await callSets('POST', '/v1/models/desks:predict', { instances: [state] })).json()).toMatchObject({
    predictions: [answer],
  });
});

test('rows may bring their own questions, and bad ones are left out and counted', async () => {
  const line = (state, question) => JSON.stringify({ state, questions: { desk: question } });
  const good = examples(30).map(({ state, labels }) => line(state, { ...DESK, label: labels.desk }));
  const bad = [
    '{"state"',
    line('x', { ...DESK, label: 'east' }),
    line('x', { ...DESK, instructions: 'Where?', label: 'west' }),
  ];
  const out = output('t.json');
  const { status, stdout, stderr } = await run(
    'teach',
    scratchFile('in.jsonl', [...good, ...bad].join('\n')),
    '--out',
    out,
    '--json',
  );
  expect([status, JSON.parse(stdout)]).toMatchObject([
    3,
    { left_out: 3, questions: { desk: { taught: true, rows: 30 } } },
  ]);
  expect(stderr).toMatch(/line 31: .*\n.*line 32: .*"east".*\n.*line 33: .*asked differently/);
  expect(JSON.parse(readFileSync(out, 'utf8')).questions).toEqual({ desk: DESK });
});

test('a failed run leaves the earlier file, and no input is overwritten', async () => {
  const earlier = readFileSync(TAUGHT, 'utf8');
  const out = scratchFile('t.json', earlier);
  expectFailure(await teach(examplesCsv(examples(4)), out), 'invalid_label', /nothing to teach from/);
  expect(readFileSync(out, 'utf8')).toBe(earlier);
  expectFailure(await teach(examplesCsv(examples(60)), SET), 'invalid_option', /overwrite an input/);
});

test("rows to label keep a JSON line's own fields", async () => {
  const [rows, next] = [
    scratchFile('in.jsonl', `${JSON.stringify({ id: 7, body: STRANGER.state })}\n`),
    output('next.csv'),
  ];
  await run('batch', rows, '--questions', TAUGHT, '--column', 'body', '--to-label', next);
  expect(table(next)).toEqual([{ id: '7', body: STRANGER.state, desk: '', flagged: '' }]);
});

test('a row that failed is marked for review', async () => {
  const { stdout } = await run(
    'batch',
    scratchFile('in.csv', 'id,text\n1,\n'),
    '--questions',
    TAUGHT,
    '--column',
    'text',
    '--format',
    'csv',
  );
  expect(parse(stdout, { columns: true })).toMatchObject([
    { 'desk.answer': '', 'desk.review': 'true', 'flagged.review': 'true' },
  ]);
});

test('a misspelt label map, and a table under another name, are refused', async () => {
  const rows = examplesCsv(examples(12));
  expectFailure(
    await teach(rows, output('t.json'), '--label-map', 'yes=ture'),
    'invalid_option',
    /"ture", which no question has/,
  );
  expectFailure(await run('eval', rows, '--questions', SET, '--mistakes', output('m.xlsx')), 'invalid_option', /\.csv/);
});

test('--to-label offers no row that was taught, keeps what a person wrote, and teach takes both sheets', async () => {
  const next = output('next.csv');
  const all = examples(70);
  const inbox = scratchFile('in.csv', `text\n${all.map(({ state }) => `"${state}"\n`).join('')}`);
  const offer = () => run('batch', inbox, '--questions', TAUGHT, '--to-label', next, '--to-label-rows', '6');
  await offer();
  const first = table(next).map(({ text }) => all.find(({ state }) => state === text));
  // As a spreadsheet saves it, with a note, and one row left for later.
  const lines = first.map(
    ({ state, labels }, at) => `${state};${at < 5 ? `${labels.desk};${labels.flagged}` : ';'};n${at}`,
  );
  writeFileSync(next, `text;desk;flagged;note\r\n${lines.join('\r\n')}\r\n`);
  await offer();
  const sheet = table(next);
  expect(sheet.map(({ text }) => text).sort()).toEqual(
    all
      .slice(60)
      .map(({ state }) => state)
      .sort(),
  );
  expect(sheet.slice(0, 6).map(({ desk, note }) => [desk, note])).toEqual(
    first.map(({ labels }, at) => [at < 5 ? labels.desk : '', `n${at}`]),
  );

  const { stdout } = await teach(examplesCsv(examples(60)), output('t.json'), next, '--max-error', '10%', '--json');
  expect(JSON.parse(stdout).questions.desk).toMatchObject({
    rows: 65,
    automation: {
      sentence: expect.stringMatching(/^\d+% of rows like these can be automated with at most 10% errors/),
    },
  });
});

test('--to-label refuses, before any work, a file that it could not keep', async () => {
  const next = scratchFile('next.csv', 'name,amount\nAda,3\n');
  const outcome = await run('batch', examplesCsv(FRESH), '--questions', TAUGHT, '--to-label', next);
  expectFailure(outcome, 'invalid_option', /adds rows to .*no column "text"/);
  expect(readFileSync(next, 'utf8')).toBe('name,amount\nAda,3\n');
});

test('a taught file reads the columns that it was taught on, and warns of others', async () => {
  const lines = FRESH.map(({ state, labels }, at) => `"${FRESH.at(at - 1).state}","${state}",${labels.desk}\n`);
  const rows = scratchFile('in.csv', `earlier,text,desk\n${lines.join('')}`);
  const plain = await run('eval', rows, '--questions', TAUGHT, '--json');
  expect(JSON.parse(plain.stdout).questions.desk.accuracy).toBe(1);
  expect(plain.stderr).not.toContain('taught on');
  const other = await run('batch', rows, '--questions', SET, '--taught', TAUGHT, '--column', 'earlier');
  expect(other.stderr).toMatch(/warning: .*was taught on "text", and these rows are read from "earlier"/);
});

test('tags are taught from one cell, and rows that were sought out prove nothing', async () => {
  const sheet = (picked) => {
    const tagsOf = ({ desk, flagged }) => [desk === 'north' && 'cold', flagged && 'urgent'].filter(Boolean).join(', ');
    const lines = examples(60).map(({ state, labels }) => `"${state}","${tagsOf(labels) || '(none)'}",${picked}\n`);
    return scratchFile('tags.csv', `text,tags,kev.picked\n${lines.join('')}`);
  };
  const out = output('t.json');
  const flags = ['--tags', 'cold,urgent', '--max-error', '10%', '--out', out];
  expect((await run('teach', sheet('chosen'), ...flags)).stdout).toMatch(
    /tags: Nothing can be automated.*random order/,
  );
  expect((await run('teach', sheet('random'), ...flags)).stdout).toMatch(/tags: \d+% of rows/);
  const { stdout } = await run('batch', examplesCsv(examples(3, 102)), '--questions', out, '--format', 'csv');
  expect(parse(stdout, { columns: true }).map((row) => row['tags.answer'])).toEqual([
    'cold, urgent',
    '(none)',
    'urgent',
  ]);
});

test('too many rows are refused before any is embedded', async () => {
  const rows = examplesCsv(Array.from({ length: 50_001 }, (_, at) => ({ ...FRESH[at % 24], state: `note ${at}` })));
  expectFailure(await teach(rows, output('t.json')), 'limit_exceeded', /over 50,000 labelled rows/);
});
