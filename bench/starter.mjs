// The starter against starter-1, in one run: from start to the README's answer, and a batch of a 7-option choice.
// usage: node bench/starter.mjs ROWS.jsonl, where each line has a "text" and one of 7 "label"s
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { labelsOf, readRows } from './support/labelled-sets.mjs';
import { interleave, milliseconds, printMachine, printTable, times } from './support/measure.mjs';

const cwd = fileURLToPath(new URL('..', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'kev-bench-'));
const [rowsPath, setPath] = [join(folder, 'rows.jsonl'), join(folder, 'set.json')];
const rows = readRows(process.argv[2]).slice(0, 2000);
const criteria = Object.fromEntries(labelsOf(rows).map((label) => [label, null]));
writeFileSync(rowsPath, rows.map(({ text }) => `${JSON.stringify(text)}\n`).join(''));
writeFileSync(setPath, JSON.stringify({ q: { type: 'choice', instructions: 'What does the user want?', criteria } }));

const CASES = {
  'The README’s request': [9, '--request-json', 'examples/ticket.json'],
  [`A batch of ${rows.length} rows`]: [
    2,
    'batch',
    rowsPath,
    '--questions',
    setPath,
    '--out',
    join(folder, 'out.jsonl'),
  ],
};
const table = [];
for (const [name, [rounds, ...args]] of Object.entries(CASES)) {
  const command = (model) => () =>
    milliseconds(() => promisify(execFile)(process.execPath, ['dist/cli/main.js', ...args, '--model', model], { cwd }));
  const { now, before } = await interleave({ now: command('starter'), before: command('starter-1') }, rounds);
  table.push([name, now.toFixed(0), before.toFixed(0), times(before / now)]);
}
rmSync(folder, { recursive: true });
printMachine();
printTable(['Milliseconds', 'starter', 'starter-1', 'Speed'], table);
