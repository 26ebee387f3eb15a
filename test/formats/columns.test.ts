import { describe, expect, test } from 'vitest';
import { splitOperands } from '../../dist/cli/questions.js';
import { readLabels } from '../../dist/formats/row-labels.js';
import { read, setWith } from './support.js';

const TEAM = setWith({ questions: { team: { type: 'choice', criteria: { billing: null, delivery: null } } } });
const TAGS = setWith({ tags: true, questions: { bug: { type: 'noul' }, 'a, b': { type: 'noul' } } });
const chosen = (name, content, options) => read(name, content, { set: TEAM, allColumns: false, ...options });
const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');

/** Each row's labels as option keys, or why it has none. */
async function labelsIn(name, content, { labelMap, ...options } = {}) {
  const { rows, notices } = await chosen(name, content, { labels: new Map(), ...options });
  const labels = rows.map((row) => {
    const { labelled, unusable } = readLabels(row, { set: options.set ?? TEAM, labelMap });
    return [...labelled.map(({ question, label }) => question.keys[label]), ...unusable.map(({ kind }) => kind)].join();
  });
  return { labels, notices };
}

describe('without --column', () => {
  test('ids, senders, dates, links, categories and labels are left out, with a notice', async () => {
    const row = (at) =>
      `T-${at},Ann van der Berg <a${at}@x.test>,"Tue, 0${at} Sep 2026 09:00:00 GMT",https://x.test/${at},Waiting on the customer,billing,Hi,My parcel number ${at} has not come`;
    const content = `Ticket,From,Received,Page,Stage,team,Subject,What happened\n${[1, 2, 3, 4, 5].map(row).join('\n')}`;
    const { states, notices } = await chosen('t.csv', content);
    expect(states[0]).toEqual({ subject: 'Hi', 'what happened': 'My parcel number 1 has not come' });
    expect(notices).toMatch(/^the model reads only "Subject", "What happened"; .*--column/);
  });

  test.each([
    ['one text column is the text', 'id,reviewText\n1,Bad\n', 'Bad'],
    ['text with no spaces is text', 'no,内容\n1,返金してください\n', '返金してください'],
    [
      'a column named "email" may hold one',
      'id,email\n1,I was charged twice for the same order this month\n',
      /^I was/,
    ],
    [
      'earlier answers are not read',
      'text,q.answer,q.probability,q.evidence,kev.error\nHi,a,1,It is the passage,\n',
      'Hi',
    ],
    [
      "a labels file's columns all are",
      'Plan,text,team.label,kev.version\npro,Hi,billing,1\n',
      { Plan: 'pro', text: 'Hi' },
    ],
    ['a table of data keeps its numbers', 'id,age,plan,team\n1,30,pro,billing\n', { age: '30', plan: 'pro' }],
  ])('%s', async (_, content, state) => {
    const { states } = await chosen('t.csv', content);
    expect(states).toEqual([state instanceof RegExp ? expect.stringMatching(state) : state]);
  });

  test("a column with a question's name is read if it holds text, and not if it holds labels", async () => {
    const set = setWith({ questions: { complaint: { type: 'noul' }, feedback: { type: 'noul' } } });
    const content = 'Complaint,feedback,city\nMy parcel never came,yes,Leeds\nI love the new app,no,York\n';
    expect((await chosen('t.csv', content, { set })).states).toEqual(['My parcel never came', 'I love the new app']);
  });

  test('what every row repeats is left out, however few they are', async () => {
    const rows = ['Late', 'Lost'].map((text) => ({ text, options: [{ id: 'billing', text: 'Bills and payments' }] }));
    expect((await chosen('t.jsonl', `${jsonLines(rows)}\n`)).states).toEqual(['Late', 'Lost']);
  });

  test('JSON is searched inside its objects, and a row of another kind is read whole', async () => {
    const rows = [{ id: 1, user: { name: 'Ann B. Smith' }, fields: { summary: 'Late', votes: 2 } }, { total: 5 }];
    for (const content of [jsonLines(rows), JSON.stringify(rows, null, 1)]) {
      expect((await chosen('t.json', content)).states).toEqual(['Late', { total: 5 }]);
    }
  });

  test("a taught file's columns come first, where the input has them", async () => {
    const preferredColumns = ['Plan'];
    expect((await chosen('t.csv', 'plan,text\npro,Hi\n', { preferredColumns })).states).toEqual(['pro']);
    expect((await chosen('t.jsonl', '{"plan":"pro","text":"Hi"}', { preferredColumns })).states).toEqual(['pro']);
    expect((await chosen('t.csv', 'id,text\n1,Hi\n', { preferredColumns })).states).toEqual(['Hi']);
  });

  test('a text that the first rows of JSON lack is still read', async () => {
    const rows = [...Array(300).fill({ title: 'Hi', body: null }), { title: 'Hi', body: 'Late', votes: 2 }];
    expect((await chosen('t.jsonl', jsonLines(rows))).states.slice(-2)).toEqual(['Hi', { title: 'Hi', body: 'Late' }]);
  });

  test('a row with no text in any of them is bad', async () => {
    const { states } = await chosen('t.csv', 'id,subject,body\n1,Hi,Late\n2,,\n');
    expect(states[1]).toMatch(/^3: "subject", "body" are empty/);
  });

  test('a message is its subject and body', async () => {
    const { states } = await chosen('a.eml', 'From: a@x.test\nSubject: Late\n\nWhere is it?\n');
    expect(states).toEqual([{ subject: 'Late', body: 'Where is it?' }]);
  });
});

describe('labels', () => {
  test("a lone choice's are found under any name, but never among earlier answers", async () => {
    expect(await labelsIn('t.csv', 'text,Queue\nHi,Billing\nHo,delivery\n')).toEqual({
      labels: ['billing', 'delivery'],
      notices: expect.stringContaining('the labels were read from "Queue"'),
    });
    await expect(labelsIn('t.csv', 'text,team.answer,team.probability\nHi,billing,1\n')).rejects.toThrow(
      /holds labels/,
    );
  });

  test.each([
    [['billing'], 'billing'],
    [['urgent', 'Delivery'], 'delivery'],
    [[{ name: 'billing', color: 'red' }], 'billing'],
    [[], 'unlabelled'],
    [['urgent'], 'unlabelled'],
    [['billing', 'delivery'], 'unlabelled'],
    ['Inbox,Important,Billing', 'billing'],
    ['urgent#delivery', 'delivery'],
    ["['billing']", 'billing'],
    ['{"choices": ["billing", "urgent"]}', 'billing'],
    ['biling', 'badLabel'],
    ['(none of these)', 'noneOfThese'],
  ])('%j is %s', async (label, wanted) => {
    expect((await labelsIn('t.jsonl', jsonLines([{ text: 'Hi', label }]))).labels).toEqual([wanted]);
  });

  test('a column of lists may have one item, be repeated, and be mapped', async () => {
    const content = 'text,Labels,Labels\nHi,Inbox,\nHi,urgent,money\n';
    const options = { labels: new Map([['team', 'Labels']]), labelMap: new Map([['money', 'billing']]) };
    expect((await labelsIn('t.csv', content, options)).labels).toEqual(['unlabelled', 'billing']);
  });

  test('tags are one list, in which a missing tag is a no', async () => {
    const content = 'text,tags\nHi,"Bug; other"\nHi,"a, b"\nHi,(none)\nHi,none\nHi,\nHi,[]\n';
    const [no, blank] = ['false,false', 'unlabelled,unlabelled'];
    expect((await labelsIn('t.csv', content, { set: TAGS })).labels).toEqual([
      'true,false',
      'false,true',
      no,
      no,
      blank,
      blank,
    ]);
  });

  test("Prodigy's rejected and ignored labels are left out, unless its answer is the label", async () => {
    const content = jsonLines(
      ['accept', 'reject', 'ignore'].map((answer) => ({ text: 'Hi', label: 'billing', answer })),
    );
    expect(await labelsIn('t.jsonl', content)).toEqual({
      labels: ['billing', 'unlabelled', 'unlabelled'],
      notices: expect.stringMatching(/labels of 2 rows marked as rejected or skipped, first on line 2/),
    });
    const labelMap = new Map(Object.entries({ accept: 'true', reject: 'false' }));
    const binary = { set: setWith(), labels: new Map([['ok', 'answer']]), labelMap };
    expect((await labelsIn('t.jsonl', content, binary)).labels).toEqual(['true', 'false', 'unlabelled']);
  });

  test('an option may have the name of a refusal', async () => {
    const set = setWith({ questions: { answer: { type: 'choice', criteria: { reply: null, ignore: null } } } });
    expect((await labelsIn('t.csv', 'text,answer\nHi,reply\nHo,ignore\n', { set })).labels).toEqual([
      'reply',
      'ignore',
    ]);
  });

  test("paths reach into Label Studio's tasks, of which some are cancelled or not begun", async () => {
    const result = [{ value: { choices: ['delivery'] } }];
    const annotations = [[{ was_cancelled: false, result }], [{ was_cancelled: true, result }], []];
    const content = JSON.stringify(annotations.map((each) => ({ data: { text: 'Hi' }, annotations: each })));
    const labels = new Map([['team', 'annotations[0].result[0].value.choices[0]']]);
    expect((await labelsIn('t.json', content, { labels })).labels).toEqual(['delivery', 'unlabelled', 'unlabelled']);
    expect((await chosen('t.json', content, { labels, columns: ['data.text'] })).states[0]).toBe('Hi');
    expect((await chosen('t.json', content, { labels, allColumns: true })).states[0]).toEqual({ data: { text: 'Hi' } });
  });
});

test.each([
  [['rows.csv', 'Which team?'], ['rows.csv'], 'Which team?'],
  [['Is this spam', 'my rows.csv'], ['my rows.csv'], 'Is this spam'],
  [['rows.csv', 'Does it mention example.com'], ['rows.csv'], 'Does it mention example.com'],
  [['Spam?'], ['-'], 'Spam?'],
  [['a.csv', 'b.csv'], ['a.csv', 'b.csv'], undefined],
])('the operands %j are the files %j and the question %j', (operands, files, question) => {
  expect(splitOperands(operands)).toEqual({ files, question });
});
