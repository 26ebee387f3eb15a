import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectFailure, runCli } from '../support/cli.js';
import {
  DESK_FLAGS,
  deskOf,
  inboxCsv,
  inboxFolder,
  labelCommand,
  tableAt,
  tableIn,
  twinFlags,
} from '../support/label.js';
import { examples } from '../support/teaching.js';

const LABELS = 'inbox.labels.csv';
const refusal = (cwd, ...args) => runCli(['label', ...args, '--port', '0', ...twinFlags()], { cwd });

test('labels outlast a kill, a second process, an edit and a newer export, and teach, eval and batch read the files', async () => {
  const cwd = inboxFolder(inboxCsv(60));
  const first = await labelCommand(cwd, [...DESK_FLAGS, '--max-error', '20%']);
  const texts = await first.labelNext(40);
  expectFailure(await refusal(cwd, 'inbox.csv'), 'file_unwritable', /another run is writing inbox.labels.csv/);
  await first.stop('SIGKILL');
  expect(tableAt(cwd, LABELS).map((row) => [row.text, row['q.label'], row['kev.picked'], row['kev.version']])).toEqual(
    texts.map((text) => [text, deskOf(text), 'random', '1']),
  );

  // The export has lost its first 30 rows, and gained a wordier column.
  const newer = examples(60, 30).map(
    ({ state }, at) => `"${'a long note about this row, '.repeat(9)}${at}","${state}"\n`,
  );
  writeFileSync(join(cwd, 'inbox.csv'), `note,text\n${newer.join('')}`);
  const second = await labelCommand(cwd, []);
  const { setup, counts, upcoming, standings } = await second.settled();
  const absent = texts.filter((text) => !newer.join().includes(text)).length;
  expect([setup.columns, setup.maxError, counts.labelled, counts.absent]).toEqual([['text'], 0.2, 40, absent]);
  expect([absent > 10, standings[0].labels]).toEqual([true, 40]);
  expect(upcoming.filter((card) => texts.includes(card.texts[0][1]))).toEqual([]);

  appendFileSync(join(cwd, LABELS), 'Added by hand: blivet,WEST,,,\n');
  await second.labelNext(1);
  expect(
    tableAt(cwd, LABELS)
      .slice(40)
      .map((row) => row['kev.picked']),
  ).toEqual(['unknown', 'random']);
  const answers = tableIn(await second.act('download', { which: 'answers' }));
  expect(answers.filter((row) => row['q.source'] === 'label')).toHaveLength(41 - absent);
  expect(answers.filter((row) => row['q.answer'] !== deskOf(row.text)).length).toBeLessThan(4);

  expect((await second.post('file?name=../other.csv', 'text\nx\n')).status).toBe(404);
  const { commands } = await second.act('view');
  expect(await second.stop()).toMatchObject({ status: 0, stderr: expect.stringContaining('42 labelled rows') });
  expect(readdirSync(cwd).sort()).toEqual(['inbox.csv', LABELS, 'inbox.taught.json']);

  expect((await runCli(commands.batch, { cwd })).status).toBe(0);
  const byModel = (rows) =>
    rows.flatMap((row, at) => (answers[at]['q.source'] === 'model' ? [[row['q.answer'], row['q.review']]] : []));
  expect(byModel(tableAt(cwd, 'answers.csv'))).toEqual(byModel(answers));
  for (const args of [
    ['teach', LABELS, ...DESK_FLAGS, '--out', 'again.taught.json'],
    ['eval', LABELS, '--questions', 'inbox.taught.json'],
  ]) {
    const { status, stdout } = await runCli([...args, '--json', ...twinFlags()], { cwd });
    expect([status, JSON.parse(stdout).questions.q[args[0] === 'teach' ? 'rows' : 'scored']]).toEqual([0, 42]);
  }
});

test('takes a label column with a map, and never takes one question’s labels for another’s', async () => {
  const cwd = inboxFolder('kind,text\nspam,Win a prize now\nham,See you at lunch\n,Call me back\nodd,Who is this\n');
  const spam = await labelCommand(cwd, ['Is it spam?', '--label', 'q=kind', '--label-map', 'spam=true,ham=false']);
  const { stderr } = await spam.stop();
  expect(stderr).toMatch(/took 2 labels from the column "kind".*"odd"/);
  const saved = readFileSync(join(cwd, LABELS), 'utf8');
  expect(tableIn(saved).map((row) => [row.text, row['q.label'], row['kev.picked']])).toEqual([
    ['Win a prize now', 'true', 'unknown'],
    ['See you at lunch', 'false', 'unknown'],
  ]);

  const urgent = await labelCommand(cwd, ['Is it urgent?']);
  expect((await urgent.act('view')).counts).toMatchObject({ labelled: 0, earlier: [['Is it spam?', 2]] });
});

test('an editor that saves its older copy changes the labels that it had, and loses none of the newer ones', async () => {
  const cwd = inboxFolder(inboxCsv(20));
  const sitting = await labelCommand(cwd, DESK_FLAGS);
  const older = await sitting.labelNext(3);
  const [header, , second, third] = readFileSync(join(cwd, LABELS), 'utf8').split('\n');
  const newer = await sitting.labelNext(2);
  const edited = third.replace(`,${deskOf(older[2])},`, ',(none of these),');
  writeFileSync(join(cwd, LABELS), [header, second, edited].join('\n'));
  await sitting.stop();
  expect(tableAt(cwd, LABELS).map((row) => [row.text, row['q.label']])).toEqual([
    [older[1], deskOf(older[1])],
    [older[2], '(none of these)'],
    ...newer.map((text) => [text, deskOf(text)]),
  ]);
});

test('a column that is merely named label is not taken in doubt, and its labels go to the texts beside them', async () => {
  const rows = ['Win a prize now,1', 'See you at lunch,0', 'Call me back,2'];
  const cwd = inboxFolder(['text,label', ...rows].join('\n'));
  const first = await labelCommand(cwd, ['Is it spam?']);
  expect((await first.act('view')).counts.labelled).toBe(0);

  writeFileSync(join(cwd, 'inbox.csv'), ['text,label', rows[1], rows[0]].join('\n'));
  const source = { kind: 'column', name: 'label' };
  await first.act('take', { title: 'Is it spam?', source, meanings: [['1', 'yes']] });
  expect(tableAt(cwd, LABELS).map((row) => row.text)).toEqual(['Win a prize now']);

  await first.act('discard', { which: 'imported' });
  await first.act('labels', { changes: [{ texts: [['text', 'Call me back']], labels: [['Is it spam?', ['no']]] }] });
  await first.stop();
  const second = await labelCommand(cwd, []);
  expect((await second.act('view')).counts).toMatchObject({ labelled: 1, imported: 0 });
});

test('starts although a column named label has too many values to hold labels', async () => {
  const rows = Array.from({ length: 1001 }, (_, at) => `Where is parcel ${at},L${at}`);
  const sitting = await labelCommand(inboxFolder(['text,label', ...rows].join('\n')), DESK_FLAGS);
  expect((await sitting.act('view')).counts.labelled).toBe(0);
});

test.each([
  ['someone else’s table', LABELS, 'text,q\nA,yes\n', 'invalid_table', /not a labels file.*--labels/],
  ['a newer format', LABELS, 'text,q.label,kev.version\nA,true,2\n', 'invalid_table', /not of version 1/],
  ['a damaged row', LABELS, 'text,q.label,kev.version\nA,true,1\nB,b,true,1\n', 'invalid_table', /line 3/],
  ['a taught file with no labels', 'inbox.taught.json', '{"taught": {"version": 2}}', 'invalid_option', /--labels/],
])('does not write over %s', async (_, name, text, code, words) => {
  const cwd = inboxFolder(inboxCsv(3));
  writeFileSync(join(cwd, name), text);
  expectFailure(await refusal(cwd, 'inbox.csv', 'Is it spam?'), code, words);
  expect([readdirSync(cwd).sort(), readFileSync(join(cwd, name), 'utf8')]).toEqual([['inbox.csv', name], text]);
});

test.each([
  [['inbox.csv', '--labels', 'inbox.csv'], 'invalid_option', /would overwrite an input/],
  [['inbox.csv', '--column', 'body'], 'invalid_table', /no column "body"/],
  [['inbox.csv', '--host', '0.0.0.0'], 'invalid_option', /KEV_API_KEY/],
  [['-'], 'invalid_option', /give a file/],
  [['missing.csv'], 'file_unreadable', /no such file/],
])('refuses %j', async (args, code, words) => {
  const cwd = inboxFolder(inboxCsv(3));
  expectFailure(await refusal(cwd, ...args), code, words);
  expect(readdirSync(cwd)).toEqual(['inbox.csv']);
});
