import { beforeAll, describe, expect, it } from 'vitest';
import { SCENARIOS } from './scenarios/scenarios.mjs';
import { buildAddon, FLAVOUR_NAMES } from './support/builds.js';
import { runScenario } from './support/scenario.js';
import { describeNative } from './support/tools.js';

describeNative('the addon against the double', () => {
  describe.each(FLAVOUR_NAMES)('%s', (flavour) => {
    beforeAll(() => buildAddon(flavour));

    it.each(Object.keys(SCENARIOS))('%s', async (name) => {
      const { status, stderr } = await runScenario(await buildAddon(flavour), name);
      // GNUstep reports a missing autorelease pool on stderr, and carries on.
      expect(stderr).toBe('');
      expect(status).toBe(0);
    });
  });
});
