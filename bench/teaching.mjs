// What teaching costs through the command, and what a taught answer costs beside an untaught one.
// usage: node bench/teaching.mjs DIR SET [ROWS…], where the counts default to 500
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Kev } from '../dist/index.js';
import { labelsOf, readRows, SETS } from './support/labelled-sets.mjs';
import { interleave, milliseconds, percent, printMachine, printTable, times } from './support/measure.mjs';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
const [, , data, name, ...counts] = process.argv;
const [train, test] = ['train', 'test'].map((split) => readRows(join(data, name, `${split}.jsonl`)));
const questions = { q: SETS[name](labelsOf(train)) };
const folder = mkdtempSync(join(tmpdir(), 'kev-bench-'));
const [rowsPath, setPath, taughtPath] = ['rows.jsonl', 'set.json', 'taught.json'].map((file) => join(folder, file));
writeFileSync(setPath, JSON.stringify(questions));

const table = [];
for (const count of counts.length > 0 ? counts.map(Number) : [500]) {
  writeFileSync(
    rowsPath,
    train
      .slice(0, count)
      .map((row) => `${JSON.stringify(row)}\n`)
      .join(''),
  );
  const args = [
    '--import',
    PRINT_PEAK,
    CLI,
    'teach',
    rowsPath,
    '--questions',
    setPath,
    '--column',
    'text',
    '--out',
    taughtPath,
  ];
  const start = performance.now();
  const { stderr } = await promisify(execFile)(process.execPath, args);
  const seconds = (performance.now() - start) / 1000;

  const [plain, taught] = await Promise.all(
    [undefined, taughtPath].map((path) => Kev.load({ model: 'starter', taught: path })),
  );
  const requests = test.map(({ text }) => ({ state: text, questions }));
  const right = (await taught.decideMany(requests)).filter(({ chosen }, at) => chosen === test[at].label).length;
  const oneByOne = (kev) => () =>
    milliseconds(async () => {
      for (const request of requests.slice(0, 100)) await kev.decide(request);
    });
  const ms = await interleave({ plain: oneByOne(plain), taught: oneByOne(taught) }, 7);
  await Promise.all([plain.close(), taught.close()]);
  const peakMb = Number(stderr.trim().split('\n').at(-1)) / 1000;
  table.push([
    count,
    seconds.toFixed(1),
    peakMb.toFixed(0),
    (statSync(taughtPath).size / 1e6).toFixed(1),
    percent(right / test.length),
    times(ms.taught / ms.plain),
  ]);
}
rmSync(folder, { recursive: true });
printMachine();
printTable(
  [`Rows of ${name}`, 'Seconds', 'Peak MB', 'File MB', 'Test accuracy', 'An answer’s time, to untaught'],
  table,
);
