// How long a short request waits while the playground's routes read a large file, and teach.
// usage: node bench/playground.mjs DIR SET [ROWS], where the count defaults to 1,000
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { JSON_HEADERS, requestText, startServer } from './support/http-load.mjs';
import { labelsOf, readRows, SETS } from './support/labelled-sets.mjs';
import { median, milliseconds, printMachine, printTable, times } from './support/measure.mjs';

const [, , data, name, count = 1000] = process.argv;
const train = readRows(join(data, name, 'train.jsonl'));
const examples = train.slice(0, Number(count)).map(({ text, label }) => [text, label]);
const lesson = JSON.stringify({ questions: { q: SETS[name](labelsOf(train)) }, examples });
const largeFile = Buffer.from(`id,text\n${`1,${'My parcel is late again. '.repeat(60)}\n`.repeat(20_000)}`);
const server = await startServer();

async function post(path, body) {
  const response = await fetch(server.url + path, { method: 'POST', headers: JSON_HEADERS, body });
  const bytes = await response.arrayBuffer();
  if (!response.ok) throw new Error(Buffer.from(bytes).toString());
  return bytes;
}

let sent = 0;
async function waitsBeside(work) {
  const waits = [];
  let isDone = false;
  const working = milliseconds(work).finally(() => {
    isDone = true;
  });
  while (!isDone) {
    waits.push(await milliseconds(() => post('/v1/systemone', requestText(sent++))));
    await sleep(100);
  }
  return { ms: await working, usual: median(waits), longest: Math.max(...waits) };
}

async function teach() {
  const last = JSON.parse(
    Buffer.from(await post('/playground/teach', lesson))
      .toString()
      .trimEnd()
      .split('\n')
      .at(-1),
  );
  if (last.error) throw new Error(last.error);
}

await waitsBeside(() => sleep(1000));
const runs = {
  Nothing: await waitsBeside(() => sleep(5000)),
  'Reading 30 MB': await waitsBeside(() => post('/playground/rows?name=large.csv', largeFile)),
  [`Teaching ${examples.length} rows`]: await waitsBeside(teach),
};
await server.stop();
printMachine();
printTable(
  ['Beside', 'Which takes, s', 'Median wait, ms', 'Against nothing', 'Longest wait, ms'],
  Object.entries(runs).map(([beside, { ms, usual, longest }]) => [
    ...[beside, (ms / 1000).toFixed(1), usual.toFixed(0)],
    ...[times(usual / runs.Nothing.usual), longest.toFixed(0)],
  ]),
);
