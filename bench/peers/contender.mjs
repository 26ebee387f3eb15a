// One contender of bench/classify.mjs, in a process of its own. usage: node contender.mjs KIND JOB.json
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { milliseconds } from '../support/measure.mjs';

const [kind, path] = process.argv.slice(2);
const { texts, folder, batch, options, questions, load } = JSON.parse(readFileSync(path, 'utf8'));

async function pipeline(task) {
  const transformers = await import('@huggingface/transformers');
  const session_options = { intraOpNumThreads: availableParallelism() };
  return transformers.pipeline(task, folder, { dtype: 'q8', local_files_only: true, session_options });
}

/** Each gives a function from texts to their answers. */
const CONTENDERS = {
  async 'kev-serve'() {
    const kev = await (await import('../../dist/index.js')).Kev.load({ ...load, onNotice: () => undefined });
    return async (some) =>
      (await kev.decideMany(some.map((state) => ({ state, questions })))).map(({ chosen }) => chosen);
  },
  async 'zero-shot'() {
    const classify = await pipeline('zero-shot-classification');
    const settings = { hypothesis_template: 'This text is about {}.' };
    return async (some) => (await classify(some, options, settings)).map(({ labels }) => labels[0]);
  },
  async embeddings() {
    const embed = await pipeline('feature-extraction');
    return async (some) => {
      // Texts of like length need the least padding.
      const sorted = some.toSorted((a, b) => a.length - b.length);
      for (let at = 0; at < sorted.length; at += batch) await embed(sorted.slice(at, at + batch), { pooling: 'mean' });
    };
  },
};

const answer = await CONTENDERS[kind]();
await answer(texts.slice(0, 1));
const firstAt = Date.now();
const singles = [];
for (const text of texts.slice(1, 12)) singles.push(await milliseconds(() => answer([text])));
const start = performance.now();
const answers = await answer(texts);
console.log(JSON.stringify({ firstAt, singles, allMs: performance.now() - start, answers }));
