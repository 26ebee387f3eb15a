// Usage: node smoke.mjs EXECUTABLE. Starts the packaged example in real Electron, and waits for its page's answer.
import assert from 'node:assert/strict';
import { _electron } from 'playwright-core';

const app = await _electron.launch({ executablePath: process.argv[2] });
const page = await app.firstWindow();
try {
  await page.getByText(/^Answered by/).waitFor({ timeout: 300_000 });
  const values = await page.locator('meter').evaluateAll((meters) => meters.map((meter) => meter.value));
  assert.equal(values.length, 5);
  assert.ok(Math.abs(values.slice(0, 4).reduce((sum, value) => sum + value) - 1) < 0.01);
  assert.equal(await page.evaluate('typeof require'), 'undefined');
} finally {
  console.log(await page.getByRole('status').textContent());
  await app.close();
}
