import { execFileSync } from 'node:child_process';
import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LogFile } from '../../dist/http/request-log/log-file.js';
import { readJsonLines, scratchDir } from '../support/fixtures.js';
import { until } from '../support/http.js';
import { QUESTIONS, serveAdapters, TEXTS, tensor, textInput, WIRES } from '../support/protocols.js';

const newPath = () => join(scratchDir(), 'requests.jsonl');
const modeOf = (path) => statSync(path).mode & 0o777;

async function linesAfter(calls) {
  const requestLog = newPath();
  const server = await serveAdapters({ requestLog });
  await calls(server).finally(server.close);
  expect(modeOf(requestLog)).toBe(0o600);
  return readJsonLines(requestLog);
}

test('every protocol writes one line for each row', async () => {
  const texts = TEXTS.slice(0, 2);
  const request = { state: texts[0], questions: QUESTIONS };
  const wanted = [];
  const lines = await linesAfter(async (server) => {
    const answers = [await server.answers(texts[0]), await server.answers(texts[1])];
    const expectRow = (protocol, row, model = 'kev-latest', item = row) => {
      const { team, urgent, mood } = answers[row];
      wanted.push({
        '@timestamp': expect.stringMatching(/^\d{4}-.*Z$/),
        version: 1,
        RequestId: expect.stringMatching(new RegExp(`^\\w{32}-item-${item}$`)),
        protocol,
        model,
        request: { dataType: 'text', instance: texts[row] },
        response: { elements: { team: team.choice, urgent: urgent.noul, mood: mood.score }, answers: answers[row] },
      });
    };
    for (const row of [0, 1]) expectRow('systemone', row, 'kev-latest', 0);
    await server.post('/separate', request);
    await server.post('/generate', request);
    await server.post('/stream', `${JSON.stringify({ questions: QUESTIONS })}\n"${texts[0]}"\n`);
    for (let count = 0; count < 3; count++) expectRow('systemone', 0);
    for (const [protocol, { path, body, isSingle }] of Object.entries(WIRES)) {
      await server.call(path, body(texts));
      for (const row of isSingle ? [0] : [0, 1]) expectRow(protocol, row, 'triage');
    }
  });
  expect(lines).toEqual(wanted);
});

test('lines name elements and data types, and hold failures and feedback', async () => {
  const lines = await linesAfter(async ({ call, post }) => {
    await call(WIRES.v2.path, {
      id: 'r',
      inputs: [tensor('price', 'FP32', [1.23]), tensor('note', 'BYTES', ['a\nb'])],
    });
    await call('/predict', { meta: { puid: 'p1' }, jsonData: { a: [1] } });
    await call('/predict', { strData: 'private' }, { headers: { 'seldon-skip-logging': 'true' } });
    await call('/send-feedback', { response: { meta: { puid: 'p1' } }, reward: 0.5, truth: { strData: 'tech' } });
    await call(WIRES.tf.path, { instances: [7] });
    await call(WIRES.tf.path, { instances: ['fine', '\ud83d'] });
    await call(WIRES.clarifai.path, { inputs: [{ data: { image: {} } }, textInput('fine')] });
    await call(WIRES.v2.path, '{');
    await post('', { state: 'no questions' });
  });
  const failed = (words) => ({ error: { message: expect.stringMatching(words) } });
  expect(lines).toMatchObject([
    {
      RequestId: 'r-item-0',
      request: { dataType: 'tabular', instance: [1.23, 'a\nb'], elements: { price: 1.23, note: 'a\nb' } },
    },
    { RequestId: 'p1-item-0', request: { dataType: 'json', instance: { a: [1] } } },
    { RequestId: 'p1', feedback: { reward: 0.5, truth: { strData: 'tech' } } },
    { request: { dataType: 'number', instance: 7 } },
    { request: { instance: 'fine' }, ...failed(/^in row 1/) },
    failed(/^in row 1/),
    failed(/text only/),
    { request: { instance: 'fine' }, response: {} },
    { protocol: 'v2', ...failed(/invalid JSON/) },
    { protocol: 'systemone', request: { instance: 'no questions' }, ...failed(/questions/) },
  ]);
});

test.runIf(existsSync('/dev/full'))('a full disk fails no request, and is reported once', async () => {
  const server = await serveAdapters({ requestLog: '/dev/full' });
  for (const { path, body } of Object.values(WIRES)) expect((await server.call(path, body(['a']))).status).toBe(200);
  await server.close();
  expect(server.logs.filter(({ msg }) => msg.includes('request log'))).toMatchObject([
    { level: 'error', error: expect.stringContaining('disk is full') },
    { lines_lost: 6 },
  ]);
});

test('it appends, closes a file that all could read, and follows a rotation', async () => {
  const path = newPath();
  writeFileSync(path, '0\n', { mode: 0o644 });
  const file = await LogFile.open(path, () => undefined);
  file.add(() => '1');
  await until(() => readFileSync(path, 'utf8') === '0\n1\n');
  renameSync(path, `${path}.1`);
  file.add(() => '2');
  await file.close();
  expect([readFileSync(path, 'utf8'), modeOf(path), modeOf(`${path}.1`)]).toEqual(['2\n', 0o600, 0o600]);
});

test('lines that a slow reader leaves waiting are bounded, and the rest are counted', async () => {
  const [path, logs] = [newPath(), []];
  execFileSync('mkfifo', [path]);
  const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const file = await LogFile.open(path, (_, msg, fields) => logs.push({ msg, ...fields }));
  let made = 0;
  for (let count = 0; count < 100; count++) file.add(() => String(made++).padEnd(2 ** 20));
  expect(made).toBe(16);
  await until(() => {
    try {
      return readSync(reader, Buffer.alloc(10)) > 0;
    } catch {
      return false;
    }
  });
  closeSync(reader);
  await file.close();
  expect(logs).toMatchObject([{ error: expect.stringContaining('16 MiB') }, { lines_lost: 100 }]);
});
