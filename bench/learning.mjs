// Learning and automation curves of the labelling loop. Each draw labels random rows, and is judged on the others.
// usage: node bench/learning.mjs [--rows N] [--draws N] [--model NAME] [--embedder NAME] [--from LANGUAGE] FILE.jsonl…
// A line is {"text": …, "label": …}. Each file is asked as one choice among its labels.
// With --from, the labels are of rows whose "language" is that, and the fresh rows are of the others.
import { createHash } from 'node:crypto';
import { parseArgs } from 'node:util';
import { sum } from '../dist/core/probabilities.js';
import { Kev } from '../dist/index.js';
import { keyOf } from '../dist/labelling/picker.js';
import { labelsOf, readRows } from './support/labelled-sets.mjs';
import { percent, printTable } from './support/measure.mjs';

const SIZES = [50, 100, 150, 200, 300];
const MAX_ERROR = 0.1;
/** The share at which an impatient person stops labelling. */
const GOOD_ENOUGH = 0.3;

const text = (fallback) => ({ type: 'string', default: fallback });
const { values: flags, positionals: files } = parseArgs({
  options: { rows: text('1500'), draws: text('20'), model: text('starter'), embedder: text(), from: text() },
  allowPositionals: true,
});
const kev = await Kev.load({ model: flags.model, download: true, onNotice: () => undefined });
const mean = (values) => sum(values) / values.length;
const shuffled = (rows, draw) =>
  rows
    .map((row) => [createHash('sha256').update(`${draw} ${row.text}`).digest('hex'), row])
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, row]) => row);

/** What a session says after these labels, and how its answers to the fresh rows turn out. */
async function trial(questions, rows, fresh) {
  // Of unknown origin, as in a sheet, so that a false alarm about picked rows counts against it.
  const labelled = rows.map(({ text, label }) => ({ state: text, labels: { q: label } }));
  const states = fresh.map(({ text }) => text);
  const session = await kev.label(questions, states, { labelled, maxError: MAX_ERROR, embedder: flags.embedder });
  const [standing, results] = await Promise.all([session.standing(), session.answers()]);
  await session.close();
  const isWrong = ({ row, answers }) => Number(answers?.q.answer !== fresh[row].label);
  const automated = results.filter(({ review }) => !review);
  return {
    session,
    said: standing.questions.q,
    right: 1 - mean(results.map(isWrong)),
    automated: automated.length / results.length,
    errors: automated.length > 0 ? mean(automated.map(isWrong)) : 0,
  };
}

const [curves, promises] = [[], []];
for (const file of files) {
  const different = [...new Map(readRows(file).map((row) => [keyOf(row.text), row])).values()];
  const rows = different.slice(0, Number(flags.rows));
  const criteria = Object.fromEntries(labelsOf(rows).map((label) => [label, null]));
  const questions = { q: { type: 'choice', instructions: 'Which fits best?', criteria } };
  // The trials keep their sessions, and with them what has been read of the rows.
  const draws = [];
  for (let draw = 0; draw < Number(flags.draws); draw++) {
    const order = shuffled(rows, draw);
    const isSource = ({ language }) => language === flags.from;
    const pool = flags.from ? order.filter(isSource) : order.slice(0, SIZES.at(-1));
    const fresh = order.filter((row) => !pool.includes(row));
    draws.push([]);
    for (const size of SIZES) draws[draw].push(await trial(questions, pool.slice(0, size), fresh));
  }
  const meanAt = (at, figure) => percent(mean(draws.map((trials) => figure(trials[at]))));
  curves.push([file, ...SIZES.map((_, at) => `${meanAt(at, (t) => t.right)} / ${meanAt(at, (t) => t.automated)}`)]);
  const kept = (trials) => `${trials.filter(({ errors }) => errors <= MAX_ERROR).length} of ${trials.length}`;
  const last = SIZES.length - 1;
  promises.push([
    file,
    ...[(t) => t.said.accuracy, (t) => t.said.automated, (t) => t.errors].map((figure) => meanAt(last, figure)),
    kept(draws.map((trials) => trials[last])),
    kept(draws.map((trials) => trials.find(({ said }) => said.automated >= GOOD_ENOUGH) ?? trials[last])),
    draws.flat().filter(({ said }) => said.outlook.kind === 'not_random').length,
  ]);
  console.error([...curves.at(-1), ...promises.at(-1).slice(1)].join(' | '));
}
await kev.close();

printTable(['Right / automated', ...SIZES.map((size) => `${size} labels`)], curves);
printTable(
  ['At 300 labels', 'Said right', 'Said automated', 'Errors', 'Promise kept', 'Kept on stopping early', 'False alarms'],
  promises,
);
