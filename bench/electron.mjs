// The longest stall of Electron's main process while the model works. Usage: electron bench/electron.mjs ROWS.jsonl
// Each line has a "text" and a "label".
import { readFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { app } from 'electron';
import { HostedKev } from '../dist/electron/index.js';

const rows = readFileSync(process.argv.at(-1), 'utf8').trim().split('\n').slice(0, 1000).map(JSON.parse);
const criteria = Object.fromEntries(rows.map(({ label }) => [label, null]));
const questions = { q: { type: 'choice', instructions: 'What is this about?', criteria } };

async function watch(name, work) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await sleep(10);
  const result = await work();
  await sleep(10);
  delay.disable();
  console.log(`${name}: ${(delay.max / 1e6).toFixed(1)} ms`);
  return result;
}

app.whenReady().then(async () => {
  await sleep(1000);
  await watch('Idle', () => sleep(2000));
  const kev = await watch('Loading', () => HostedKev.load());
  await watch(`Answering ${rows.length} rows`, () =>
    kev.decideMany(rows.map(({ text }) => ({ state: text, questions }))),
  );
  const examples = rows.map(({ text, label }) => ({ state: text, labels: { q: label } }));
  await watch('Teaching from them', () => kev.teach(questions, examples));
  await kev.close();
  app.quit();
});
