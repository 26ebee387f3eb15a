import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from './fixtures.js';

export const CLI = join(ROOT, 'dist/cli/main.js');

/** Runs Node to its end. `input` is its standard input. */
export function runNode(args, { input = '', env = {}, cwd = ROOT } = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, ...env } });
  const [stdout, stderr] = [child.stdout, child.stderr].map(async (stream) =>
    Buffer.concat(await stream.toArray()).toString(),
  );
  // A command that refuses its input stops reading it.
  child.stdin.on('error', () => undefined).end(input);
  return new Promise((resolve) => {
    child.on('close', async (status) => resolve({ status, stdout: await stdout, stderr: await stderr }));
  });
}

/** A load names its phases when it is slow, which here depends only on how busy the machine is. */
const PHASE_LINE = /^kev-serve: [\w ,']+…\n/gm;

export async function runCli(args, options = {}) {
  const outcome = await runNode([CLI, ...args], options);
  return { ...outcome, stderr: outcome.stderr.replace(PHASE_LINE, '') };
}

/** A failure is one line on stderr with its code, and nothing on stdout. */
export function expectFailure({ status, stdout, stderr }, code, words = /./) {
  expect(stderr).toMatch(new RegExp(`^kev-serve: error \\[${code}\\]: [^\\n]+\\n$`));
  expect(stderr).toMatch(words);
  expect(stdout).toBe('');
  expect([1, 2]).toContain(status);
}
