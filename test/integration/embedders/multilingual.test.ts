import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Kev } from '../../../dist/index.js';
import { locateModel } from '../../../dist/loading/locate-model.js';
import { Decider } from '../../../dist/runtime/decider.js';
import { buildAddon } from '../../native/support/builds.js';
import { enterMachine } from '../../native/support/double.js';
import { recordAllWhile } from '../../native/support/portable-recordings.js';
import { describeNative } from '../../native/support/tools.js';
import { runCli } from '../../support/cli.js';
import { MULTILINGUAL_CASES, requestOf } from '../../support/embedders.js';
import { scratchDir } from '../../support/fixtures.js';
import { blocksOf, linesNotPrinted } from '../manual/blocks.js';

// The multilingual model on its real weights, which this downloads.

let modelDir: string;
beforeAll(async () => {
  modelDir = (await runCli(['pull', 'multilingual'])).stdout.trim();
});

async function probabilitiesOf(cases, options) {
  const decider = await Decider.load({ model: 'multilingual', ...options });
  const found = [];
  for (const each of cases) found.push((await decider.decide(requestOf(each))).questions[0].probabilities);
  await decider.close();
  return found;
}

async function expectPyTorch(options) {
  const wanted = MULTILINGUAL_CASES.map(({ probabilities }) => probabilities.map((value) => expect.closeTo(value, 2)));
  expect(await probabilitiesOf(MULTILINGUAL_CASES, options)).toEqual(wanted);
}

test("it gives PyTorch's answers", () => expectPyTorch({ engine: 'portable' }));

test("the manual's command works offline once it is downloaded", async () => {
  const [{ code, shown }] = blocksOf('docs/languages.md');
  const [, input, question, flags] = /^echo "(.*)" \| npx kev-serve ask "(.*)" (.*)/.exec(code);
  const { stdout } = await runCli(['ask', question, ...flags.split(' ')], { input, env: { HF_HUB_OFFLINE: '1' } });
  expect(linesNotPrinted(shown, stdout), stdout).toEqual([]);
});

test('it does not look sure of a fact, whether the text states it or denies it', async () => {
  const facts = [
    ['Was the invoice paid?', 'La factura está pagada.', 'La factura no está pagada.'],
    ['Hat der Kunde gekündigt?', 'Ich habe gekündigt.', 'Ich habe nicht gekündigt.'],
    ['Does the customer want a refund?', '返金してください。', '返金は要りません。'],
    ['Is this not about football?', 'Il a marqué deux buts.', 'La soupe est froide.'],
  ];
  const cases = facts.flatMap(([instructions, ...states]) =>
    states.map((state) => ({ state, type: 'noul', instructions, options: [] })),
  );
  expect(Math.max(...(await probabilitiesOf(cases)).flat())).toBeLessThan(0.65);
});

test('English labels teach it other languages, from a copy of its folder', async () => {
  const copy = join(scratchDir(), 'model');
  cpSync(modelDir, copy, { recursive: true });
  const options = { modelDir: copy, cacheDir: scratchDir() };
  // The options' names say nothing, so only the labels can.
  const questions = { q: { type: 'choice', criteria: { a: null, b: null } } };
  const subjects = {
    a: ['invoice', 'bill', 'payment', 'charge', 'refund'],
    b: ['parcel', 'package', 'delivery', 'courier', 'shipment'],
  };
  const examples = Object.entries(subjects).flatMap(([q, words]) =>
    words.flatMap((word) =>
      ['Where is my #?', 'The # is wrong.', 'Help with a #', 'About the last #'].map((frame) => ({
        state: frame.replace('#', word),
        labels: { q },
      })),
    ),
  );
  await using untaught = await Kev.load(options);
  const taught = await untaught.teach(questions, examples);
  await using kev = await Kev.load({ ...options, taught });
  const states = [
    'Die Rechnung ist zu hoch.',
    '荷物がまだ届きません。',
    'Верните мне деньги.',
    'Mi paquete se ha perdido.',
  ];
  const answers = await Promise.all(states.map((state) => kev.decide({ state, questions })));
  expect(answers.map(({ answers }) => answers.q.choice)).toEqual(['a', 'b', 'a', 'b']);
});

test('doctor checks it', async () => {
  const { status, stdout } = await runCli(['doctor', '--model', 'multilingual', '--engine', 'portable', '--json']);
  expect([status, JSON.parse(stdout).checks]).toMatchObject([0, [{ status: 'passed' }]]);
});

describeNative('on Core ML, replayed by the double', () => {
  test("it gives PyTorch's answers", async () => {
    const machine = enterMachine(await buildAddon());
    const action = () => expectPyTorch({ model: undefined, modelDir, engine: 'coreml' });
    await recordAllWhile(await (await locateModel({ modelDir })).programs(), action);
    await action();
    expect(machine.events('predict')).toHaveLength(MULTILINGUAL_CASES.length);
  });
});
