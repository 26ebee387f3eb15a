import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { CLI, runNode } from '../support/cli.js';

const require = createRequire(import.meta.url);

test('every entry point still exports its values', async () => {
  const program = `for (const entry of ['', '/electron', '/electron/renderer']) {
    for (const [name, value] of Object.entries(await import('kev-serve' + entry))) console.log(entry, name, typeof value);
  }`;
  const { stdout, stderr } = await runNode(['--input-type=module', '--eval', program]);
  expect(stdout.split('\n'), stderr).toEqual(
    expect.arrayContaining([
      ...['Kev', 'KevError', 'predict'].map((name) => ` ${name} function`),
      ...['HostedKev', 'KevError', 'serveRenderers'].map((name) => `/electron ${name} function`),
      '/electron PRELOAD_PATH string',
      ...['KevError', 'connect'].map((name) => `/electron/renderer ${name} function`),
    ]),
  );
});

test('the preload and the command are still where the package says', async () => {
  const { PRELOAD_PATH } = await import('kev-serve/electron');
  expect(require.resolve('kev-serve/electron/preload')).toBe(PRELOAD_PATH);
  expect(existsSync(PRELOAD_PATH)).toBe(true);
  expect(require.resolve(`../../${require('kev-serve/package.json').bin['kev-serve']}`)).toBe(CLI);
});

test("a program written for the release's types still compiles", async () => {
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --target es2022 --types node'.split(' ');
  const result = await runNode(['node_modules/typescript/bin/tsc', ...flags, 'test/release/exports.types.ts']);
  expect(result).toMatchObject({ status: 0, stdout: '' });
});
