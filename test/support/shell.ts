import { spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { CLI, OF_QUESTIONS, PHASE_LINE } from './cli.js';
import { scratchDir } from './fixtures.js';

/** Bash in a new folder that holds `files`, with `kev-serve` on its path. `start` leaves standard input open. */
export function shellWith(files = {}, env = {}) {
  const [cwd, bin] = [scratchDir(), scratchDir()];
  writeFileSync(join(bin, 'kev-serve'), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  const variables = { ...process.env, KEV_SERVER: '', KEV_API_KEY: '', PATH: `${bin}:${process.env.PATH}`, ...env };

  function start(script) {
    const child = spawn('bash', ['-c', script], { cwd, env: variables });
    onTestFinished(() => void child.kill('SIGKILL'));
    const [out, errors] = [[], []];
    child.stdout.on('data', (chunk) => out.push(chunk));
    child.stderr.on('data', (chunk) => errors.push(chunk));
    child.stdin.on('error', () => undefined);
    const ended = new Promise((resolve) => {
      child.on('close', (status, signal) => {
        const [bytes, stderr] = [Buffer.concat(out), Buffer.concat(errors).toString().replace(PHASE_LINE, '')];
        const outcome = { status: status ?? signal, bytes, stdout: bytes.toString(), stderr };
        if (/kev-serve (ask|grep)\b/.test(script)) OF_QUESTIONS.add(outcome);
        resolve(outcome);
      });
    });
    return { child, ended, printed: () => Buffer.concat(out).toString() };
  }

  function run(script, input = '') {
    const { child, ended } = start(script);
    child.stdin.end(input);
    return ended;
  }
  return { cwd, env: variables, start, run };
}
