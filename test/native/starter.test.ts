import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { CoreMLEngine } from '../../dist/engine/coreml/coreml-engine.js';
import { Kev, predict } from '../../dist/index.js';
import { locateModel } from '../../dist/loading/locate-model.js';
import { Decider } from '../../dist/runtime/decider.js';
import { casesOf, expectReleased, MODELS } from '../release/cases.js';
import { ROOT } from '../support/fixtures.js';
import { expectEmbeddings, expectReference, REFERENCE } from '../support/starter.js';
import { largestDifference, probabilitiesOf } from '../support/vectors.js';
import { buildAddon } from './support/builds.js';
import { enterMachine, inject } from './support/double.js';
import { recordAllWhile } from './support/portable-recordings.js';
import { pretendMacEnv } from './support/pretend-mac.js';
import { describeNative, mustRun } from './support/tools.js';

const TICKET = join(ROOT, 'examples/ticket.json');
const ON_CORE_ML = { model: 'starter', engine: 'coreml', overflow: 'truncate' };

/** Runs `action` twice: first to teach the double its passes, then through the addon. */
async function replayed(model, action) {
  const machine = enterMachine(await buildAddon());
  vi.stubEnv('COREML_DOUBLE_OS', 'Version 15.0 (Build 24A335)');
  await recordAllWhile(await (await locateModel(model)).programs(), action);
  expect(machine.events('predict')).toEqual([]);
  await action();
  expect(machine.events('predict')).not.toEqual([]);
  return machine;
}

describeNative('the starter on Core ML, replayed by the double', () => {
  it("answers the README's command on a Mac as the portable engine does, in one pass of each network", async () => {
    const request = readFileSync(TICKET, 'utf8');
    const machine = await replayed(ON_CORE_ML, () => predict(undefined, request, ON_CORE_ML));
    expect(machine.events('predict')).toHaveLength(2);

    const command = [join(ROOT, 'dist/cli/main.js'), '--request-json', TICKET];
    const env = { ...process.env, ...(await pretendMacEnv()) };
    const { answers, served_by } = JSON.parse(await mustRun(process.execPath, command, { env }));
    expect(served_by.engine).toBe('coreml');
    const expected = await predict(undefined, request, { ...ON_CORE_ML, engine: 'portable', precision: 'fp32' });
    for (const [id, answer] of Object.entries(expected.answers)) {
      expect(largestDifference(probabilitiesOf(answers[id]), probabilitiesOf(answer)), id).toBeLessThan(0.002);
    }
  });

  it("gives PyTorch's answers for a long state and 255 options, and the backbone's embeddings", async () => {
    await replayed(ON_CORE_ML, async () => {
      const decider = await Decider.load(ON_CORE_ML);
      await expectReference(
        decider,
        REFERENCE.filter(({ name }) => ['fact-in-long-state', 'many-options'].includes(name)),
      );
      await expectEmbeddings(decider);
      await decider.close();
    });
  });

  it('scans a long state, and finds its deciding sentence', async () => {
    const demand = 'Please refund the full amount to my card today.';
    const state = `${'The kettle in the clubhouse whistles when it boils. '.repeat(12)}${demand}`;
    const questions = { refund: { type: 'noul', instructions: 'Does the customer ask for a refund?' } };
    const options = { ...ON_CORE_ML, overflow: 'scan', maxTokens: 128 };
    await replayed(ON_CORE_ML, async () => {
      const { refund } = (await predict(undefined, { state, questions }, options)).answers;
      expect(refund.noul).toBeGreaterThan(0.8);
      expect(refund.evidence).toEqual({ text: demand, start: state.indexOf(demand), end: state.length });
    });
  });

  it.each([
    ['starter', 32_767],
    ['starter-1', 0],
  ])('checks %s on a nearly full row, with token ids over %i', async (model, id) => {
    enterMachine(await buildAddon());
    await recordAllWhile(await (await locateModel({ model })).programs(), async () => {
      await (await Kev.load({ ...ON_CORE_ML, model })).close();
      const rows = vi.mocked(CoreMLEngine.prototype.run).mock.calls.map(([{ input_ids }]) => input_ids.data);
      // Padding is token 0.
      const isFull = (ids) => ids.findLastIndex(Boolean) > 0.7 * ids.length;
      expect(rows.some((ids) => isFull(ids) && Math.max(...ids) > id)).toBe(true);
    });
  });

  it('refuses vectors that are not finite', async () => {
    const ask = () =>
      predict(undefined, { state: 'Hello', questions: { q: { type: 'score', criteria: ['a'] } } }, ON_CORE_ML);
    await replayed(ON_CORE_ML, ask);
    inject('nan');
    await expect(ask()).rejects.toMatchObject({ code: 'invalid_output' });
  });
});

describeNative("the release's answers on Core ML, replayed by the double", () => {
  it.each(Object.keys(MODELS))('%s', async (name) => {
    const model = { ...MODELS[name](), engine: 'coreml' };
    await replayed(model, async () => {
      await using kev = await Kev.load(model);
      // The recordings are of the portable engine, whose window for Kev is longer than the package's.
      const cases = [];
      for (const each of casesOf(name)) {
        if (each.options.maxTokens || (await kev.countTokens(each.request, each.options)).fits) cases.push(each);
      }
      expect(cases.length).toBeGreaterThan(1);
      for (const { request, options, result } of cases) {
        const { model: served, passes } = result.served_by;
        const wanted = { ...result, served_by: { model: served, engine: 'coreml', ...(passes && { passes }) } };
        expectReleased(await kev.decide(request, options), wanted, 0.001);
      }
    });
  });
});
