// How often a scan finds one deciding sentence in unrelated text, and how its time and memory grow.
//   node bench/scan.mjs DATA [--model NAME] [--words 2000,8000] [--cases 120]
// DATA holds the public sets of tools/starter/README.md. The unrelated text is the test rows of three of them, and the
// questions are the held-out contrast cases. Neither played a part in choosing how a scan works.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Kev } from '../dist/index.js';
import { readRows } from './support/labelled-sets.mjs';
import { median, percent, printTable } from './support/measure.mjs';

const options = {
  model: { type: 'string' },
  words: { type: 'string', default: '2000,8000' },
  cases: { type: 'string', default: '120' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const { pairs, choices } = JSON.parse(readFileSync(new URL('../test/fixtures/reading/cases.json', import.meta.url)));
const sources = ['dbpedia14', 'cebab-stars', 'emobank-valence'].map((set) =>
  readRows(join(positionals[0], set, 'test.jsonl')).map(({ text }) => text.trim().replace(/(?<![.?!"])$/, '.')),
);

/** About `words` of one source, with the sentence at a place that depends on `seed`. */
function haystack(words, seed, sentence) {
  const rows = sources[seed % sources.length];
  const texts = [];
  for (let count = 0; count < words; count += texts.at(-1).split(' ').length) {
    texts.push(rows[(seed * 131 + texts.length) % rows.length]);
  }
  if (sentence) texts.splice(Math.floor(((seed * 0.618) % 1) * (texts.length + 1)), 0, sentence);
  return texts.join(' ');
}

const kev = await Kev.load({ model: values.model, overflow: 'scan', onNotice: () => undefined });
const evenly = (items, count) => items.filter((_, at) => at % Math.ceil(items.length / count) === 0);
const shareOf = (outcomes) => percent(outcomes.filter(Boolean).length / outcomes.length);
const table = [];
for (const words of values.words.split(',').map(Number)) {
  const times = [];
  const ask = async (state, question) => {
    const start = performance.now();
    const { answers } = await kev.decide({ state, questions: { question } });
    times.push(performance.now() - start);
    return answers.question;
  };
  const [found, denied, unsaid, chosen] = [[], [], [], []];
  for (const [seed, { question: instructions, yes, no }] of evenly(pairs, Number(values.cases)).entries()) {
    const question = { type: 'noul', instructions };
    const { noul, evidence } = await ask(haystack(words, seed, yes), question);
    found.push(noul > 0.5 && evidence.text.includes(yes.slice(-20)));
    denied.push((await ask(haystack(words, seed, no), question)).noul > 0.5);
    unsaid.push((await ask(haystack(words, seed), question)).noul > 0.5);
  }
  for (const [seed, each] of evenly(choices, Number(values.cases) / 2).entries()) {
    const criteria = Object.fromEntries(each.options.map((option) => [option, null]));
    const state = haystack(words, seed, typeof each.state === 'string' ? each.state : JSON.stringify(each.state));
    chosen.push((await ask(state, { type: 'choice', instructions: each.question, criteria })).choice === each.answer);
  }
  const peakMb = Math.round(process.resourceUsage().maxRSS / 1024);
  table.push([words, ...[found, denied, unsaid, chosen].map(shareOf), Math.round(median(times)), peakMb]);
}
await kev.close();
printTable(
  ['Words', 'Yeses found', 'False alarms, denied', 'False alarms, unsaid', 'Choices right', 'ms', 'Peak MB'],
  table,
);
