import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../support/fixtures.js';
import { DOUBLE, NATIVE, SDK, withFault } from './support/sources.js';
import { describeNative, run } from './support/tools.js';

function checkFormat(...folders) {
  const files = folders
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => /\.(h|cc|m|mm)$/.test(path));
  return run('clang-format', ['--dry-run', '--Werror', `--style=file:${join(ROOT, '.clang-format')}`, ...files]);
}

describeNative('clang-format', () => {
  it('would change nothing', async () => {
    expect(await checkFormat(NATIVE, SDK, DOUBLE)).toMatchObject({ status: 0, stderr: '' });
  });

  it('objects to a planted slip', async () => {
    const { stderr } = await checkFormat(withFault(NATIVE, 'model.mm', ['namespace kev {', 'namespace   kev {']));
    expect(stderr).toMatch(/model\.mm.*clang-format-violations/);
  });
});
