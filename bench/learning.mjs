// Learning curves on the starter, beside the untaught model and logistic regression on its embeddings alone.
// Labels are drawn from each set's train file, and every figure is from its test file.
// usage: node bench/learning.mjs DIR [SET…]
import { join } from 'node:path';
import { argmax, softmax, sum } from '../dist/core/probabilities.js';
import { round4 } from '../dist/core/python-numbers.js';
import { Decider } from '../dist/runtime/decider.js';
import { learn } from '../dist/teaching/learn.js';
import { applyLesson } from '../dist/teaching/lesson.js';
import { fitWeights, product } from '../dist/teaching/regression.js';
import { findWords } from '../dist/teaching/words.js';
import { inTurns } from '../dist/threads/turns.js';
import { labelsOf, readRows, SETS } from './support/labelled-sets.mjs';
import { percent, printTable } from './support/measure.mjs';

const [, , folder, ...named] = process.argv;
const SIZES = [4, 16, 64];
const MAX_ERROR = 0.05;
const REVIEWED_SETS = ['snips', 'dbpedia14'];
const decider = await Decider.load({ model: 'starter', overflow: 'truncate' });
const mean = (values) => sum(values) / values.length;

/** Each row with what the model makes of it. */
async function observe(rows, question, labels) {
  const seen = [];
  for (let at = 0; at < rows.length; at += 64) {
    const requests = rows
      .slice(at, at + 64)
      .map(({ text }) => JSON.stringify({ state: text, questions: { question } }));
    seen.push(...(await Promise.all(requests.map((json) => decider.rawLogits(json, undefined, { embeds: true })))));
  }
  return Promise.all(
    seen.map(async (each, at) => ({
      ...each,
      words: await inTurns(findWords(each.text)),
      logits: each.logits[0],
      label: labels.indexOf(rows[at].label),
      group: each.text,
    })),
  );
}

/** Draws follow each other through a label's rows, and overlap only when those run out. */
function draw(pool, labels, size, number) {
  return labels.flatMap((label) => {
    const own = pool.filter((row) => row.label === label);
    return own.slice(0, size).map((_, at) => own[(number * size + at) % own.length]);
  });
}

const accuracy = (test, logitsOf) => mean(test.map((row) => Number(argmax([...logitsOf(row)]) === row.label)));

/** The peer at its best: its penalty is chosen on the test rows. */
function embeddingsAlone(rows, test, optionCount) {
  const columns = Uint32Array.from({ length: 385 }, (_, at) => at);
  const vectorOf = ({ embedding }) => ({ columns, values: Float32Array.of(...embedding, 1) });
  const examples = rows.map((row) => ({ vector: vectorOf(row), offsets: [], label: row.label }));
  const fits = [1, 10, 100].map((variance) =>
    fitWeights({ examples, columnCount: 385, optionCount, variance, correlation: 0 }),
  );
  return Math.max(...fits.map((weights) => accuracy(test, (row) => product(weights, vectorOf(row), optionCount))));
}

function unreviewed(lesson, rows) {
  return rows.filter((row) => {
    const { logits, isUnfamiliar } = applyLesson(lesson, row);
    return !isUnfamiliar && round4(Math.max(...softmax(logits))) >= (lesson.threshold ?? 2);
  });
}

const taskOf = ({ type }, optionCount, rows) => ({
  type,
  optionCount,
  rows,
  maxError: MAX_ERROR,
  isModelCostly: false,
});
const [curves, reviews] = [[], []];
for (const name of named.length > 0 ? named : Object.keys(SETS)) {
  const [train, testRows] = ['train', 'test'].map((split) => readRows(join(folder, name, `${split}.jsonl`)));
  const question = SETS[name](labelsOf(train));
  const labels = question.type === 'score' ? question.criteria : labelsOf(train);
  // Sets with many classes get one draw, and no largest size.
  const [sizes, draws] = labels.length > 30 ? [SIZES.slice(0, 2), 1] : [SIZES, 3];
  const pool = await observe(
    draw(train, labels, REVIEWED_SETS.includes(name) ? 320 : sizes.at(-1) * draws, 0),
    question,
    labels,
  );
  const test = await observe(testRows, question, labels);
  const lessonFor = (size, number) => {
    const rows = draw(pool, [...labels.keys()], size, number);
    return { rows, ...learn(taskOf(question, labels.length, rows)) };
  };
  const figures = sizes.flatMap((size) => {
    const lessons = Array.from({ length: draws }, (_, number) => lessonFor(size, number));
    return [
      mean(lessons.map(({ lesson }) => accuracy(test, (row) => applyLesson(lesson, row).logits))),
      mean(lessons.map(({ rows }) => embeddingsAlone(rows, test, labels.length))),
    ];
  });
  curves.push([name, accuracy(test, (row) => row.logits), ...figures]);
  console.error(curves.at(-1).join(' '));
  if (!REVIEWED_SETS.includes(name)) continue;

  const passed = [0, 1, 2, 3, 4].map((number) => {
    const { lesson } = lessonFor(64, number);
    const rows = unreviewed(lesson, test);
    return { share: rows.length / test.length, errors: 1 - accuracy(rows, (row) => applyLesson(lesson, row).logits) };
  });
  const marked = [];
  for (const absent of labels) {
    const others = labels.filter((label) => label !== absent);
    const without = (rows) => observe(rows, SETS[name](others), others);
    const { lesson } = learn(taskOf(question, others.length, await without(draw(train, others, 64, 0))));
    const strangers = await without(testRows.filter(({ label }) => label === absent));
    marked.push(1 - unreviewed(lesson, strangers).length / strangers.length);
  }
  reviews.push([
    name,
    ...[mean(passed.map(({ share }) => share)), Math.max(...passed.map(({ errors }) => errors)), mean(marked)].map(
      percent,
    ),
  ]);
}
await decider.close();

const meanOf = (column) => (curves.every((row) => column in row) ? mean(curves.map((row) => row[column])) : undefined);
const cell = (share) => (share === undefined ? '' : (100 * share).toFixed(1));
const columns = [1, 2, 3, 4, 5, 6, 7];
printTable(
  ['Set', 'Untaught', ...SIZES.flatMap((size) => [`${size} a class`, 'Embeddings alone'])],
  [...curves, ['Mean', ...columns.map(meanOf)]].map((row) => [row[0], ...columns.map((at) => cell(row[at]))]),
);
printTable(
  ['Set', 'Unreviewed', 'Their errors, in the worst of 5 draws', 'A left-out class, marked for review'],
  reviews,
);
