import { expect, test } from 'vitest';
import { expectFailure, runCli } from '../support/cli.js';
import { scratchDir } from '../support/fixtures.js';
import { recorded } from './cases.js';
import { offeredBy } from './command.js';

test.each(Object.entries(recorded('commands')))('%s still offers its arguments and flags', async (command, wanted) => {
  // These defaults have changed. CHANGELOG.md has the upgrade steps.
  for (const flag of ['--overflow', '--precision']) delete wanted[flag]?.default;
  for (const entry of Object.values(wanted)) if (entry.choices) entry.choices = expect.arrayContaining(entry.choices);
  expect(await offeredBy(command)).toMatchObject(wanted);
});

// exports.types.ts has every code. Scripts also branch on the line's form and the exit status.
test.each([
  ['invalid_option', 2, ['--no-such-flag']],
  ['invalid_json', 2, ['--request-json', '-'], '{'],
  ['invalid_request', 2, ['--request-json', '-'], '{}'],
  ['model_not_found', 1, ['--request-json', 'examples/ticket.json', '--model-dir', scratchDir()]],
])('%s still exits with %i', async (code, status, args, input = '') => {
  const outcome = await runCli(args, { input });
  expectFailure(outcome, code);
  expect(outcome.status).toBe(status);
});
