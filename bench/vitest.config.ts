import { defineConfig } from 'vitest/config';
import { GLOBAL_SETUP, SETTINGS } from '../vitest.config.js';

/** For benchmarks that need the tests' Core ML double. They run one at a time, or each would slow the other. */
export default defineConfig({
  test: {
    ...SETTINGS,
    globalSetup: GLOBAL_SETUP,
    include: ['bench/*.bench.ts'],
    maxWorkers: 1,
    disableConsoleIntercept: true,
    // As a user runs it: Vitest's own loader slows every call between two modules.
    server: { deps: { external: [/\/dist\//] } },
  },
});
