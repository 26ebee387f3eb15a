import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from './fixtures.js';
import { canRunHere, runHere, testEnvironment } from './in-process.js';

export const CLI = join(ROOT, 'dist/cli/main.js');

/** Runs Node to its end. `input` is its standard input. */
export function runNode(args, { input = '', env = {}, cwd = ROOT } = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...testEnvironment(), ...env } });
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
export const PHASE_LINE = /^kev-serve: [\w ,']+…\n/gm;

/** The outcomes of ask and grep, whose statuses are their own. */
export const OF_QUESTIONS = new WeakSet();

/** Runs the command to its end: in this process where it can be, unless `ownProcess` says that the process matters. */
export async function runCli(args, { input = '', env = {}, cwd = ROOT, ownProcess = false } = {}) {
  const options = { input, env, cwd };
  const ended = await (!ownProcess && canRunHere(args, env)
    ? runHere(args, options)
    : runNode([CLI, ...args], options));
  const outcome = { ...ended, stderr: ended.stderr.replace(PHASE_LINE, '') };
  if (args[0] === 'ask' || args[0] === 'grep') OF_QUESTIONS.add(outcome);
  return outcome;
}

/** The manual's section of the codes that exit with 2. */
const CALLERS_FAULTS = readFileSync(join(ROOT, 'docs/errors.md'), 'utf8')
  .split('\n## ')
  .find((section) => section.includes('exits with 2'));

/** A failure is one line on stderr with its code, nothing on stdout, and the status that the manual gives. */
export function expectFailure(outcome, code, words = /./) {
  const { status, stdout, stderr } = outcome;
  expect(stderr).toMatch(new RegExp(`^kev-serve: error \\[${code}\\]: [^\\n]+\\n$`));
  expect(stderr).toMatch(words);
  expect(stdout).toBe('');
  const isTwo = OF_QUESTIONS.has(outcome) || CALLERS_FAULTS.includes(`| \`${code}\` |`);
  expect(status, `the exit status for ${code}`).toBe(isTwo ? 2 : 1);
}
