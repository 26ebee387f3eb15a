import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { predict } from '../../dist/index.js';
import { ROOT } from '../support/fixtures.js';
import { largestDifference, probabilitiesOf } from '../support/vectors.js';
import { buildAddon } from './support/builds.js';
import { enterMachine } from './support/double.js';
import { recordWhile } from './support/portable-recordings.js';
import { pretendMacEnv } from './support/pretend-mac.js';
import { describeNative, mustRun } from './support/tools.js';

const STARTER = join(ROOT, 'models/starter');
const TICKET = join(ROOT, 'examples/ticket.json');

describeNative('the starter on Core ML, replayed by the double', () => {
  it("answers the README's command on a Mac as the portable engine does", async () => {
    const machine = enterMachine(await buildAddon());
    const request = readFileSync(TICKET, 'utf8');
    const answerOn = (engine) => predict(STARTER, request, { engine, overflow: 'truncate' });
    const packageName = readdirSync(STARTER).find((name) => name.endsWith('.mlpackage'));
    await recordWhile(join(STARTER, packageName), () => answerOn('coreml'));

    const command = [join(ROOT, 'dist/cli/main.js'), '--request-json', TICKET];
    const env = { ...process.env, ...(await pretendMacEnv()) };
    const { answers, served_by } = JSON.parse(await mustRun(process.execPath, command, { env }));

    expect(served_by.engine).toBe('coreml');
    const expected = Object.entries((await answerOn('portable')).answers);
    expect(machine.events('predict')).toHaveLength(expected.length);
    for (const [id, answer] of expected) {
      expect(largestDifference(probabilitiesOf(answers[id]), probabilitiesOf(answer)), id).toBeLessThan(0.002);
    }
  });
});
