import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runNode } from '../support/cli.js';
import { ROOT, scratchDir } from '../support/fixtures.js';

test("the example compiles against Electron's real types, and answers are typed", async () => {
  const cwd = scratchDir();
  for (const file of ['package.json', 'main.js', 'inbox.js', 'page.js'])
    cpSync(join(ROOT, 'examples/electron', file), join(cwd, file));
  cpSync(join(import.meta.dirname, 'inference.types.ts'), join(cwd, 'inference.ts'));
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/kev-serve'), 'junction');
  symlinkSync(join(ROOT, 'node_modules/electron'), join(cwd, 'node_modules/electron'), 'junction');
  const flags = '--noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext --target esnext'.split(' ');
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const outcome = await runNode([tsc, ...flags, 'main.js', 'page.js', 'inference.ts'], { cwd });
  expect(outcome).toMatchObject({ status: 0, stdout: '' });
});
