import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Kev, KevError, predict } from '../../dist/index.js';
import { runNode } from '../support/cli.js';
import { filesOf } from '../support/edit-package.js';
import { ROOT, tinyModelDir, twinModelDir } from '../support/fixtures.js';
import { largestDifference, TINY_CASES } from '../support/vectors.js';

const PORTABLE = { engine: 'portable' };
const REQUEST = { state: 'The parcel came late.', questions: { late: { type: 'noul' } } };
const LONG = { ...REQUEST, state: 'The parcel came late. '.repeat(40) };
const vectorNamed = (wanted) => TINY_CASES.find(({ name }) => name === wanted);
const loadSmall = (options = {}) => Kev.load({ modelDir: twinModelDir('qwen2-e8'), ...PORTABLE, ...options });

const modelDir = tinyModelDir();
let kev: Kev;
beforeAll(async () => {
  kev = await Kev.load({ modelDir, ...PORTABLE });
});
afterAll(() => kev.close());

test('predict answers once, with units and a package', async () => {
  const { request_text, questions } = vectorNamed('choice-plain');
  const result = await predict(modelDir, JSON.parse(request_text), {
    ...PORTABLE,
    units: 'cpu',
    package: filesOf(modelDir).root,
  });
  expect(largestDifference(result.probabilities, questions[0].torch.row)).toBeLessThan(0.002);
  expect(result).toMatchObject({ option_keys: questions[0].keys, chosen: questions[0].keys[1] });
});

test('a state that does not fit can be refused or cut', async () => {
  const refusal = await kev.decide(LONG, { maxTokens: 64, overflow: 'refuse' }).catch((error) => error);
  expect(refusal).toBeInstanceOf(KevError);
  expect(refusal).toMatchObject({ code: 'state_too_long', details: { state_tokens: 202, max_state_tokens: 56 } });
  await expect(predict(modelDir, LONG, { ...PORTABLE, maxTokens: 64, overflow: 'refuse' })).rejects.toMatchObject({
    code: 'state_too_long',
  });
  expect(await kev.decide(LONG, { maxTokens: 64, overflow: 'truncate' })).toMatchObject({
    truncated: true,
    usage: { input_tokens: 64, state_tokens: 202, state_tokens_used: 56 },
  });
});

test('countTokens measures without refusing', async () => {
  const { request_text, packed, input_tokens, questions } = vectorNamed('multi-three-types');
  const count = await kev.countTokens(request_text);
  const longest = Math.max(...questions.map(({ row }) => row.ids.length));
  expect(count).toMatchObject({ input_tokens, longest_row: longest, max_tokens: 8192, fits: true });
  expect(count.state_tokens + count.question_tokens[questions[0].id]).toBe(packed.decide_indexes[0] + 1);
  expect(await kev.countTokens(request_text, { maxTokens: longest - 1 })).toMatchObject({ fits: false });
});

test('__proto__ is an ordinary question id and option', async () => {
  const { answers } = await kev.decide(
    '{"state": 1, "questions": {"__proto__": {"type": "choice", "criteria": {"__proto__": 1}}}}',
  );
  expect(JSON.stringify(answers)).toBe(
    '{"__proto__":{"type":"choice","choice":"__proto__","confidence":1,"probabilities":{"__proto__":1}}}',
  );
});

test("a folder's kev-serve.json names the model and its temperatures", async () => {
  const dir = twinModelDir('qwen2-e8');
  const logOdds = async (options = {}) => {
    const { probabilities, served_by } = await predict(dir, REQUEST, { ...PORTABLE, ...options });
    return { model: served_by.model, value: Math.log(probabilities[1] / probabilities[0]) };
  };
  const graph = (await logOdds()).value;
  writeFileSync(
    join(dir, 'kev-serve.json'),
    '{"version": 1, "name": "mine", "temperature": 4, "graph_temperature": 2}',
  );
  expect(await logOdds()).toEqual({ model: 'mine', value: expect.closeTo(graph / 2, 6) });
  expect((await logOdds({ temperature: 1 })).value).toBeCloseTo(graph * 2, 6);
});

test.each([
  [{ temperature: 0 }, /temperature must be a number above 0/],
  [{ maxTokens: 1.5 }, /maxTokens must be a whole number/],
  [{ overflow: 'cut' }, /one of truncate, refuse/],
  [{ max_tokens: 5 }, /no option "max_tokens"/],
])('the option %j is refused', async (options, words) => {
  const failure = { code: 'invalid_option', message: expect.stringMatching(words) };
  await expect(kev.decide(REQUEST, options)).rejects.toMatchObject(failure);
  await expect(Kev.load(options)).rejects.toMatchObject(failure);
});

test('a request over the size limit is refused', async () => {
  await expect(kev.decide({ ...REQUEST, state: 'é '.repeat(1_400_000) })).rejects.toThrow(/over the 4 MiB limit/);
});

test('an abort rejects only its own call', async () => {
  const controller = new AbortController();
  const [dropped, kept] = [kev.decide(LONG, { signal: controller.signal }), kev.decide(REQUEST)];
  controller.abort('changed my mind');
  await expect(dropped).rejects.toMatchObject({ code: 'aborted', cause: 'changed my mind' });
  await expect(kev.decide(REQUEST, { signal: controller.signal })).rejects.toMatchObject({ code: 'aborted' });
  expect((await kept).answers.late.type).toBe('noul');
});

test('a load reports its progress and can be aborted', async () => {
  const controller = new AbortController();
  const phases = [];
  const onProgress = ({ phase }) => phases.push(phase) && phase === 'loading' && controller.abort();
  await expect(Kev.load({ modelDir, ...PORTABLE, onProgress, signal: controller.signal })).rejects.toMatchObject({
    code: 'aborted',
  });
  expect(phases).toEqual(['reading', 'loading']);
});

test('disposal finishes the calls under way, refuses later ones and is repeatable', async () => {
  const own = await loadSmall();
  const admitted = own.decide(LONG);
  await Promise.all([own[Symbol.asyncDispose](), own.close()]);
  expect((await admitted).answers.late.type).toBe('noul');
  await expect(own.decide(REQUEST)).rejects.toMatchObject({ code: 'closed' });
});

test('the event loop keeps turning while the model works', async () => {
  let turns = 0;
  let isDone = false;
  const turn = () => isDone || setImmediate(turn, turns++);
  turn();
  await kev.decide({ ...REQUEST, state: ' other'.repeat(4000) });
  isDone = true;
  // Work on this thread would allow about one turn for each of its 16 passes.
  expect(turns).toBeGreaterThan(200);
});

test('when its threads die, the next call starts new ones', async () => {
  const workers = [];
  const collect = (worker) => workers.push(worker);
  process.on('worker', collect);
  const own = await loadSmall();
  process.off('worker', collect);
  const before = await own.decide(REQUEST);
  expect(workers).not.toEqual([]);
  await Promise.all(workers.map((worker) => worker.terminate()));
  expect(await own.decide(REQUEST)).toEqual(before);
  await own.close();
});

test('a script that never closes its model still ends', async () => {
  const script = `
    import { Kev } from ${JSON.stringify(pathToFileURL(join(ROOT, 'dist/index.js')))};
    const kev = await Kev.load({ engine: 'portable' });
    console.log((await kev.decide(${JSON.stringify(REQUEST)})).served_by.model);`;
  expect(await runNode(['--input-type=module', '-e', script])).toEqual({
    status: 0,
    stdout: 'starter\n',
    stderr: expect.stringMatching(/^kev-serve: .*starter model, which is not Kev.*\n$/),
  });
});

test('answer types are inferred from the questions', async () => {
  const flags = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    '--types',
    'node',
  ];
  expect(await runNode(['node_modules/typescript/bin/tsc', ...flags, 'test/api/inference.types.ts'])).toMatchObject({
    status: 0,
    stdout: '',
  });
});
