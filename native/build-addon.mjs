// Builds the Core ML addon into this package's prebuilds/ folder, for this Mac's architecture.
// A release does it before `npm pack`, and an Electron app before it is packaged.
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { asKevError } from '../dist/core/errors.js';
import { buildAddon, readAddonSources } from '../dist/engine/coreml/addon-build.js';
import { findAddon } from '../dist/engine/coreml/addon-loader.js';

const destination = fileURLToPath(new URL(`../prebuilds/darwin-${process.arch}`, import.meta.url));

try {
  // Throws on a system that cannot run Core ML.
  findAddon();
  const work = await mkdtemp(join(tmpdir(), 'kev-addon-'));
  const scratch = join(work, 'build');
  for (const folder of [scratch, destination]) await mkdir(folder, { recursive: true });
  await buildAddon({ sources: await readAddonSources(), scratch, destination, logPath: join(work, 'build.log') });
  // A failed build keeps its folder, since the error names the log in it.
  await rm(work, { recursive: true });
  console.log(`built the addon in ${destination}`);
} catch (error) {
  const { code, message } = asKevError(error);
  console.error(`kev-serve: error [${code}]: ${message}`);
  process.exitCode = 1;
}
