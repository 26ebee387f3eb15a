import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { ROOT, scratchDir } from '../support/fixtures.js';
import { buildAddon } from './support/builds.js';
import { describeNative, run } from './support/tools.js';

const TEXT = 'é'.repeat(500_000);

// Touching process.stdout makes Node switch a pipe to non-blocking.
const PROGRAM = `
  import { reserveStdout } from '${pathToFileURL(join(ROOT, 'dist/cli/stdout-guard.js'))}';
  process.stdout;
  const write = await reserveStdout();
  console.log('stray');
  await write('é'.repeat(${TEXT.length}));`;

/** Runs the program in a shell, followed by `tail`. */
async function guarded(tail, variables = {}) {
  const env = { ...process.env, ...(await buildAddon()).env, NODE: process.execPath, PROGRAM, ...variables };
  return run('bash', ['-o', 'pipefail', '-c', `"$NODE" --input-type=module -e "$PROGRAM" ${tail}`], { env });
}

describeNative('the stdout guard', () => {
  it('writes everything to a pipe whose reader is slower than it', async () => {
    const { status, stdout, stderr } = await guarded('| dd bs=16 status=none');
    expect({ status, stderr, isWhole: stdout === TEXT }).toEqual({ status: 0, stderr: 'stray\n', isWhole: true });
  });

  it('stops quietly when the reader leaves', async () => {
    expect(await guarded('| head -c 2')).toEqual({ status: 0, stdout: 'é', stderr: 'stray\n' });
  });

  it('writes to a file', async () => {
    const file = join(scratchDir(), 'answer.json');
    await guarded('> "$FILE"', { FILE: file });
    expect(readFileSync(file, 'utf8') === TEXT).toBe(true);
  });

  it('passes on any other failure to write', async () => {
    expect(await guarded('> /dev/full')).toMatchObject({ status: 1, stderr: expect.stringContaining('ENOSPC') });
  });
});
