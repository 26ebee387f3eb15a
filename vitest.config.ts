import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

// The default leaves a core free, which is half of a small CI machine.
const workers = Math.min(availableParallelism(), 4);

export const SETTINGS = {
  // A model's threads wait for each other, so each worker gets only its share of the cores.
  env: { KEV_THREADS: String(Math.floor(availableParallelism() / workers)) },
  // A loop over nothing must not pass.
  expect: { requireAssertions: true },
  testTimeout: 120_000,
  hookTimeout: 300_000,
};
export const GLOBAL_SETUP = 'test/support/global-setup.ts';

const files = readdirSync(join(import.meta.dirname, 'test'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.test.ts'))
  .map((path) => `test/${path.replaceAll('\\', '/')}`);

/** These replace modules, clocks or globals, or load an addon, and so must not meet another file. */
const needsOwnProcess = (file: string): boolean =>
  /^test\/(native|integration|platforms|electron)\//.test(file) ||
  /vi\.(mock|doMock|resetModules|useFakeTimers|stubGlobal)\(|electron\/support/.test(
    readFileSync(join(import.meta.dirname, file), 'utf8'),
  );

export default defineConfig({
  test: {
    globalSetup: GLOBAL_SETUP,
    maxWorkers: workers,
    projects: [
      { test: { ...SETTINGS, name: 'alone', include: files.filter(needsOwnProcess) } },
      {
        test: {
          ...SETTINGS,
          name: 'shared',
          include: files.filter((file) => !needsOwnProcess(file)),
          isolate: false,
          setupFiles: 'test/support/shared-process.ts',
          // Node imports these itself, once for all the files of a process.
          server: { deps: { external: [/\/dist\//, /\/warm-threads\//] } },
        },
      },
    ],
  },
});
