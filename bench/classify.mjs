// kev-serve beside transformers.js and sentence-transformers, on real texts.
// usage: node bench/classify.mjs [--work untaught,taught,multilingual,teach] [--rounds 3] FILE.jsonl…
// A line is {"text": …, "label": …}, in random order.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { AutoTokenizer } from '@huggingface/transformers';
import { fmaPeak, int8Copy, PYTHON } from './peers/peers.mjs';
import { labelsOf, readRows } from './support/labelled-sets.mjs';
import { median, percent, printMachine, printTable } from './support/measure.mjs';
import { ROOT } from './support/twin.mjs';

const ZERO_SHOT = 'MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33';
const EMBEDDERS = {
  starter: 'intfloat/e5-small-v2',
  multilingual: 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2',
};
/** In the linear layers of either embedder, for one token. */
const OPERATIONS = 2 * 12 * 12 * 384 ** 2;

const { values: flags, positionals: files } = parseArgs({
  allowPositionals: true,
  options: {
    work: { type: 'string', default: 'untaught,taught,multilingual,teach' },
    rounds: { type: 'string', default: '3' },
  },
});
const folder = mkdtempSync(join(tmpdir(), 'kev-bench-'));
const [ROWS, SET, TAUGHT] = ['rows.jsonl', 'set.json', 'taught.json'].map((name) => join(folder, name));
const textsOf = (rows) => rows.map(({ text }) => text);
const jsonLines = (text) => text.trim().split('\n').map(JSON.parse);

/** Runs a whole process under GNU time. */
async function timed(...command) {
  const startedAt = Date.now();
  const { stdout, stderr } = await promisify(execFile)('time', ['-f', '%M', ...command], {
    cwd: ROOT,
    maxBuffer: 2 ** 30,
  });
  return { stdout, startedAt, ms: Date.now() - startedAt, peak: stderr.trim().split('\n').at(-1) / 1000 };
}

function kevServe(command, rows, ...args) {
  writeFileSync(ROWS, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  return timed(process.execPath, 'dist/cli/main.js', command, ROWS, '--column', 'text', ...args);
}

async function contend(kind, job) {
  const path = join(folder, 'job.json');
  writeFileSync(path, JSON.stringify(job));
  const python = [PYTHON, '-m', 'tools.peers.encoders', 'run', path];
  const run = await timed(
    ...(kind === 'python' ? python : [process.execPath, 'bench/peers/contender.mjs', kind, path]),
  );
  return Object.assign(run, ...jsonLines(run.stdout));
}

/** Its rate leaves out its start. */
const inLibrary = (kind, job) => async (rows) => {
  const { allMs, singles, firstAt, startedAt, peak, answers } = await contend(kind, { ...job, texts: textsOf(rows) });
  return { ms: allMs, one: median(singles), first: firstAt - startedAt, peak, answers };
};

/** Each work gives its contenders, and how many rows a round has. */
function worksFor(all) {
  const isLong = median(textsOf(all).map(({ length }) => length)) > 600;
  // Long texts go fastest one by one, with no padding.
  const batch = isLong ? 1 : 32;
  const options = labelsOf(all);
  const criteria = Object.fromEntries(options.map((option) => [option, null]));
  const questions = { q: { type: 'choice', instructions: 'What is this text about?', criteria } };
  writeFileSync(SET, JSON.stringify(questions));
  const teach = (rows, model) => kevServe('teach', rows, '--questions', SET, '--model', model, '--out', TAUGHT);
  const batchOf = async (rows, model, ...args) => {
    const { stdout, ms, peak } = await kevServe('batch', rows, '--questions', TAUGHT, '--model', model, ...args);
    return { ms, peak, answers: jsonLines(stdout).map(({ chosen }) => chosen) };
  };

  async function taught(model) {
    await teach(all.slice(-300), model);
    const peer = { folder: int8Copy(EMBEDDERS[model]), batch };
    const [peak, tokenizer] = [fmaPeak('int8'), await AutoTokenizer.from_pretrained(peer.folder)];
    const tokensIn = (rows) => textsOf(rows).reduce((sum, text) => sum + tokenizer.encode(text).length, 0);
    return {
      count: isLong ? 100 : 1000,
      'kev-serve batch, with its start': (rows) => batchOf(rows, model),
      ...(model === 'multilingual' && { 'The same in int8': (rows) => batchOf(rows, model, '--precision', 'int8') }),
      'kev-serve': inLibrary('kev-serve', { questions, load: { model, taught: TAUGHT } }),
      'transformers.js, embeddings only': inLibrary('embeddings', peer),
      'sentence-transformers, embeddings only': inLibrary('python', peer),
      'The limit': (rows) => ({ ms: (tokensIn(rows) * OPERATIONS) / peak() / 1e6 }),
    };
  }

  return {
    untaught: () => ({
      count: isLong ? 40 : 100,
      'kev-serve': inLibrary('kev-serve', { questions }),
      'kev-serve, for throughput': inLibrary('kev-serve', { questions, load: { throughput: true } }),
      'transformers.js, zero-shot': inLibrary('zero-shot', { folder: int8Copy(ZERO_SHOT), options }),
    }),
    taught: () => taught('starter'),
    multilingual: () => taught('multilingual'),
    teach() {
      const [tests, peer] = [all.slice(-200), { folder: int8Copy(EMBEDDERS.starter), batch }];
      return {
        count: 1000,
        tests,
        async 'kev-serve teach, with its start'(rows) {
          const { ms, peak } = await teach(rows, 'starter');
          return { ms, peak, answers: (await batchOf(tests, 'starter')).answers };
        },
        async 'sentence-transformers and scikit-learn, with their start'(rows) {
          const job = { ...peer, texts: textsOf(rows), labels: rows.map(({ label }) => label), tests: textsOf(tests) };
          const { doneAt, startedAt, peak, answers } = await contend('python', job);
          return { ms: doneAt - startedAt, peak, answers };
        },
      };
    },
  };
}

printMachine();
for (const file of files) {
  const all = readRows(file);
  const works = worksFor(all);
  for (const work of flags.work.split(',')) {
    const { count, tests, ...contenders } = await works[work]();
    const runs = new Map(Object.keys(contenders).map((name) => [name, []]));
    for (let round = 0; round < Number(flags.rounds); round++) {
      // New rows for each round while there are some, and never those that taught or test.
      const start = (round % Math.floor((all.length - 300) / count)) * count || 0;
      const rows = all.slice(start, start + count);
      for (const [name, run] of Object.entries(contenders)) {
        const { answers, ms, ...figures } = await run(rows);
        const right = answers?.map((answer, at) => answer === (tests ?? rows)[at].label);
        runs.get(name).push({ rate: (1000 * rows.length) / ms, right, ...figures });
      }
    }
    const table = Array.from(runs, ([name, own]) => {
      const cell = (field, digits) => (own[0][field] ? median(own.map((run) => run[field])).toFixed(digits) : '');
      const right = own.flatMap((run) => run.right ?? []);
      const accuracy = right.length > 0 ? percent(right.filter(Boolean).length / right.length) : '';
      return [name, cell('rate', 1), cell('one', 0), cell('first', 0), cell('peak', 0), accuracy];
    });
    printTable(
      [`${basename(file)}, ${work}`, 'Rows a second', 'One row, ms', 'First answer, ms', 'Peak MB', 'Right'],
      table,
    );
  }
}
rmSync(folder, { recursive: true });
