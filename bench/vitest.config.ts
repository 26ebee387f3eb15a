import { defineConfig } from 'vitest/config';
import tests from '../vitest.config.js';

/** For benchmarks that need the tests' Core ML double. */
export default defineConfig({ test: { ...tests.test, include: ['bench/*.bench.ts'], disableConsoleIntercept: true } });
