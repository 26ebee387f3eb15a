// Runs before each test file that shares its process with others. vitest.config.ts says which do.
import { afterAll, vi } from 'vitest';
import './warm-threads/pool.mjs';

// Node parses these at every start, and these tests reach only their own servers.
delete process.env.NODE_EXTRA_CA_CERTS;

afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  // The next file gets test/support anew, with its hooks. dist/ stays loaded.
  vi.resetModules();
});
