// The multilingual model on SIB-200's seven topics, untaught and taught, and what it costs to build and to start.
// Usage: node bench/languages.mjs SIB_DIR [untaught] [taught] [starter] [costs]
// SIB_DIR is data/annotated of github.com/dadelani/sib-200.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Kev } from '../dist/index.js';

const [folder, ...asked] = process.argv.slice(2);
const runs = (part) => asked.length === 0 || asked.includes(part);
const LANGUAGES = ['deu_Latn', 'spa_Latn', 'tur_Latn', 'rus_Cyrl', 'arb_Arab', 'hin_Deva', 'zho_Hans', 'jpn_Jpan'];
const MODEL = { model: 'multilingual', download: true, onNotice: () => undefined };

function read(language, split) {
  const lines = readFileSync(join(folder, language, `${split}.tsv`), 'utf8')
    .trim()
    .split('\n')
    .slice(1);
  const rows = lines.map((line) => line.split('\t')).map(([id, topic, state]) => ({ id: Number(id), topic, state }));
  // The files are sorted by topic.
  const place = ({ id }) => Math.imul(id, 0x9e3779b1) >>> 0;
  return rows.sort((a, b) => place(a) - place(b));
}

/** Every language has the same sentences, so each is taken in one of them. */
function mixed(split) {
  const all = LANGUAGES.map((language) => read(language, split));
  return all[0].map((_, at) => all[at % all.length][at]);
}

const topics = [...new Set(mixed('test').map(({ topic }) => topic))].sort();
const criteria = Object.fromEntries(topics.map((topic) => [topic, null]));
const questions = { q: { type: 'choice', instructions: 'What is the topic?', criteria } };

async function report(name, kev, rows) {
  const answers = await Promise.all(rows.map(async ({ state }) => (await kev.decide({ state, questions })).answers.q));
  const share = (measure) =>
    `${((100 * answers.reduce((sum, each, at) => sum + measure(each, rows[at]), 0)) / rows.length).toFixed(1)}%`;
  const right = share(({ choice }, { topic }) => Number(choice === topic));
  const sureness = share(({ choice, probabilities }) => probabilities[choice]);
  console.log(
    `${name}: ${right} right, mean probability ${sureness}, ${share(({ review }) => Number(!!review))} marked`,
  );
}

async function withModel(options, use) {
  const kev = await Kev.load(options);
  return use(kev).finally(() => kev.close());
}

if (runs('untaught')) {
  await withModel(MODEL, async (kev) => {
    for (const language of LANGUAGES) await report(`untaught, ${language}`, kev, read(language, 'test'));
  });
}
if (runs('starter')) await withModel({ model: 'starter' }, (kev) => report('the starter, mixed', kev, mixed('test')));
if (runs('taught')) {
  const sources = { mixed: mixed('train'), English: read('eng_Latn', 'train'), German: read('deu_Latn', 'train') };
  for (const [name, rows] of Object.entries(sources)) {
    const examples = rows.slice(0, 300).map(({ state, topic }) => ({ state, labels: { q: topic } }));
    const taught = await withModel(MODEL, (kev) => kev.teach(questions, examples));
    await withModel({ ...MODEL, taught }, (kev) => report(`300 labels, ${name}, on mixed`, kev, mixed('test')));
  }
}
if (runs('costs')) {
  await withModel(MODEL, async () => undefined);
  const env = { ...process.env, KEV_CACHE_DIR: mkdtempSync(join(tmpdir(), 'kev-bench-')) };
  const ask = ['ask', 'Which team?', '--choice', 'billing,delivery,technical', '--model', 'multilingual'];
  const commands = { 'check and build': ['pull', 'multilingual'], 'first start': ask, 'later start': ask };
  for (const [name, command] of Object.entries(commands)) {
    // GNU time gives the peak of the largest process.
    const timed = ['-f', `${name}: %e s, %U + %S s of CPU, %M kB`, process.execPath, 'dist/cli/main.js', ...command];
    execFileSync('/usr/bin/time', timed, {
      env,
      input: 'Me cobraron dos veces.',
      stdio: ['pipe', 'ignore', 'inherit'],
    });
  }
  rmSync(env.KEV_CACHE_DIR, { recursive: true });
}
