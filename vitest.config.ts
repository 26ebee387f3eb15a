import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// The default leaves a core free, which is half of a small CI machine.
const workers = Math.min(availableParallelism(), 4);

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    maxWorkers: workers,
    // A model's threads spin while they wait for each other, so each worker gets only its share of the cores.
    env: { KEV_THREADS: String(Math.floor(availableParallelism() / workers)) },
    // A loop over nothing must not pass.
    expect: { requireAssertions: true },
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
