import { test } from 'vitest';

/**
 * For suites that need more than Node. Returns whether they can run. When not, it adds a test that says what is
 * missing: skipped on a user's machine, failed in CI.
 */
export function hasTool(isPresent, description) {
  if (isPresent) return true;
  const title = `needs ${description}`;
  (process.env.CI ? test : test.skip)(title, () => {
    throw new Error(`This suite ${title}, and CI may not skip it`);
  });
  return false;
}
