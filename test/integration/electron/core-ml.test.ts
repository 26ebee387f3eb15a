import { expect, test, vi } from 'vitest';
import { Kev } from '../../../dist/index.js';
import { locateModel } from '../../../dist/loading/locate-model.js';
import { MESSAGES, QUESTIONS } from '../../../examples/electron/inbox.js';
import { buildAddon } from '../../native/support/builds.js';
import { enterMachine } from '../../native/support/double.js';
import { recordAllWhile } from '../../native/support/portable-recordings.js';
import { describeNative } from '../../native/support/tools.js';
import { hasElectron, launch, unpackagedExample } from './support.js';

const OPTIONS = { engine: 'coreml' };
const REQUEST = {
  state: MESSAGES[0],
  questions: { ...QUESTIONS, twice: { type: 'noul', instructions: 'Was the card billed twice?' } },
};

if (hasElectron()) {
  describeNative("the addon's source against the Core ML double, in a utility process", () => {
    test('it answers, and closing it is not reported as a crash', async () => {
      const machine = enterMachine(await buildAddon());
      vi.stubEnv('COREML_DOUBLE_OS', 'Version 15.0 (Build 24A335)');
      let expected: object;
      await recordAllWhile(await (await locateModel(OPTIONS)).programs(), async () => {
        await using kev = await Kev.load(OPTIONS);
        expected = await kev.decide(REQUEST);
      });
      expect(machine.events('predict')).toEqual([]);

      const { app } = await launch(unpackagedExample());
      const { result, gone } = await app.evaluate(
        async ({ app }, [options, request]) => {
          const require = process.getBuiltinModule('module').createRequire(`${app.getAppPath()}/`);
          const gone = [];
          app.on('child-process-gone', (_, details) => gone.push(details));
          const kev = await require('kev-serve/electron').HostedKev.load(options);
          const result = await kev.decide(request);
          await kev.close();
          await new Promise((resolve) => setTimeout(resolve, 200));
          return { result, gone };
        },
        [OPTIONS, REQUEST],
      );
      expect([result.served_by.engine, gone]).toEqual(['coreml', []]);
      expect(result.answers.twice.noul).toBeCloseTo(expected.answers.twice.noul, 2);
      expect(result.answers.team.choice).toBe('billing');
      expect(machine.events('predict')).not.toEqual([]);
    });
  });
}
