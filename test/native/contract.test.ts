import { beforeAll, expect, it } from 'vitest';
import { Kev } from '../../dist/index.js';
import { describeEngineContract } from '../backends/engine-contract.js';
import { openProgram } from '../support/backends.js';
import { tinyModelDir } from '../support/fixtures.js';
import { largestDifference, probabilitiesOf, TINY_CASES } from '../support/vectors.js';
import { buildAddon } from './support/builds.js';
import { enterMachine } from './support/double.js';
import { recordTinyModel } from './support/portable-recordings.js';
import { describeNative } from './support/tools.js';

describeNative('the Core ML engine on the tiny model, replayed by the double', () => {
  beforeAll(async () => {
    await recordTinyModel();
    enterMachine(await buildAddon());
  });

  describeEngineContract('coreml', (packagePath) => openProgram('coreml', { packagePath }, 'all'));

  it('gives every row value through the library', async () => {
    const cases = TINY_CASES.filter(({ questions }) => questions.every(({ torch }) => torch.row));
    expect(cases.length).toBeGreaterThan(90);
    const kev = await Kev.load({ modelDir: tinyModelDir(), engine: 'coreml', overflow: 'truncate' });
    for (const { name, request_text: request, date_facts: dateFacts, questions } of cases) {
      const { answers } = await kev.decide(request, { dateFacts });
      for (const { id, keys, torch } of questions) {
        expect(largestDifference(probabilitiesOf(answers[id], keys), torch.row), name).toBeLessThan(0.002);
      }
    }
    await kev.close();
  });
});
