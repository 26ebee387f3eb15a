// Holds a twin's answers, through the command, to PyTorch's in its expected.jsonl. Further arguments go to the command.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { median, modelDirArgument, printTable } from './support/measure.mjs';

const TOLERANCE = 0.002;
const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

const modelDir = modelDirArgument();
const flags = process.argv.slice(3);
const file = ['expected.jsonl', 'reference.jsonl'].map((name) => join(modelDir, name)).find(existsSync);
const requests = readFileSync(file, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const errors = [];
let [refused, flipped, peakBytes] = [0, 0, 0];
for (const { name, request_text: input, questions } of requests) {
  const args = ['--import', REPORT_PEAK, CLI, '--request-json', '-', '--model-dir', modelDir, ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { input, encoding: 'utf8' });
  // In the package's own window, a question with no `row` must be refused.
  if (status === 2 && questions.some(({ row, probabilities }) => !row && !probabilities)) {
    refused++;
    continue;
  }
  if (status !== 0) throw new Error(`${name}: ${stderr}`);
  peakBytes = Math.max(peakBytes, 1024 * Number(stderr.trim().split('\n').at(-1)));
  const { answers, truncated } = JSON.parse(stdout);
  for (const { id, row, whole, probabilities } of questions) {
    const answer = answers[id];
    const actual = answer.type === 'noul' ? [1 - answer.noul, answer.noul] : Object.values(answer.probabilities);
    const expected = probabilities ?? (truncated ? row : whole);
    errors.push(Math.max(...expected.map((value, option) => Math.abs(value - actual[option]))));
    flipped += Number(actual.indexOf(Math.max(...actual)) !== expected.indexOf(Math.max(...expected)));
  }
}

const worst = Math.max(...errors);
printTable(
  ['Requests', 'Refused', 'Questions', 'Median error', 'Largest error', 'Top option changed', 'Peak GB'],
  [
    [
      requests.length,
      refused,
      errors.length,
      median(errors).toFixed(4),
      worst.toFixed(4),
      flipped,
      (peakBytes / 1e9).toFixed(2),
    ],
  ],
);
// int8 is measured, not held to the tolerance.
if (!(worst <= TOLERANCE) && !flags.includes('int8')) process.exitCode = 1;
