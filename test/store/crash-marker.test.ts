import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { CrashMarker } from '../../dist/store/crash-marker.js';
import { runNode } from '../support/cli.js';
import { scratchDir } from '../support/fixtures.js';

function endDuringWork(cache, ending) {
  const script = `
    import { CrashMarker } from './dist/store/crash-marker.js';
    await new CrashMarker(process.argv[1], ['work']).during(async () => ${ending});`;
  return runNode(['--input-type=module', '-e', script, cache]);
}

function hasCrashedAfter(cache, minutes) {
  const [folder, then] = [join(cache, 'verdicts/v1'), new Date(Date.now() - minutes * 60_000)];
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), then, then);
  return new CrashMarker(cache, ['work']).hasCrashed;
}

it('takes an exit for no crash', async () => {
  const cache = scratchDir();
  await endDuringWork(cache, 'process.exit(3)');
  expect(hasCrashedAfter(cache, 0)).toBe(false);
});

it('forgets one death after ten minutes, two after a day, and any more after a week', async () => {
  const cache = scratchDir();
  for (const minutes of [10, 1440, 10_080, 10_080]) {
    await endDuringWork(cache, "process.kill(process.pid, 'SIGKILL')");
    expect([hasCrashedAfter(cache, minutes - 1), hasCrashedAfter(cache, minutes + 1)]).toEqual([true, false]);
  }
});
