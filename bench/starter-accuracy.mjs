// The starter's model card: how often it is right, how far its sure answers can be trusted, and how fast each task goes.
// usage: node bench/starter-accuracy.mjs CASES.jsonl [PATTERN [DIST]]
// CASES is from tools/starter/cases.py. PATTERN picks tables or tasks by name, and DIST is another build's dist folder.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { printMachine, printTable } from './support/measure.mjs';

const SURE = 0.9;
const AT_ONCE = 16;
const [path, pattern = '', dist] = process.argv.slice(2);
const { Kev } = await import(dist ? pathToFileURL(resolve(dist, 'index.js')) : '../dist/index.js');
const cases = readFileSync(path, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .filter(({ table, task }) => new RegExp(pattern).test(`${table}: ${task}`));
const kev = await Kev.load({ model: 'starter', overflow: 'scan' });

async function outcomeOf({ state, instruction: instructions, options, answer }) {
  const criteria = Object.fromEntries(options.map((option) => [option, null]));
  const q = String(options) === 'no,yes' ? { type: 'noul', instructions } : { type: 'choice', instructions, criteria };
  const { probabilities } = await kev.decide({ state, questions: { q } });
  // An object puts keys that are whole numbers first.
  const own = probabilities[q.type === 'noul' ? answer : Object.keys(criteria).indexOf(options[answer])];
  const top = Math.max(...probabilities);
  return { isRight: own === top, isSure: top >= SURE };
}

const percent = (outcomes, holds) =>
  outcomes.length > 0 ? ((100 * outcomes.filter(holds).length) / outcomes.length).toFixed(1) : '-';

function figuresOf(outcomes) {
  const sure = outcomes.filter(({ isSure }) => isSure);
  return [
    outcomes.length,
    percent(outcomes, ({ isRight }) => isRight),
    percent(outcomes, ({ isSure }) => isSure),
    percent(sure, ({ isRight }) => !isRight),
  ];
}

printMachine();
for (const table of new Set(cases.map((each) => each.table))) {
  const [rows, all] = [[], []];
  for (const task of new Set(cases.filter((each) => each.table === table).map((each) => each.task))) {
    const own = cases.filter((each) => each.task === task);
    // The first answer loads the reader.
    await outcomeOf(own[0]);
    const [outcomes, start] = [[], performance.now()];
    for (let at = 0; at < own.length; at += AT_ONCE) {
      outcomes.push(...(await Promise.all(own.slice(at, at + AT_ONCE).map(outcomeOf))));
    }
    rows.push([task, ...figuresOf(outcomes), ((1000 * own.length) / (performance.now() - start)).toFixed(1)]);
    all.push(...outcomes);
  }
  printTable(
    [table, 'Rows', 'Right', 'Sure', 'Wrong when sure', 'Rows a second'],
    [...rows, ['All', ...figuresOf(all), '']],
  );
}
await kev.close();
