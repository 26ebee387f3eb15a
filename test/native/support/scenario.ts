import { join } from 'node:path';
import { ROOT } from '../../support/fixtures.js';
import { newMachine, toyPackage } from './double.js';
import { run } from './tools.js';

/** Runs one of scenarios/scenarios.mjs in a process of its own, where a sanitizer can be loaded and an abort is seen. */
export function runScenario(build, name) {
  const env = { ...process.env, ...newMachine(build).env };
  const script = join(ROOT, 'test/native/scenarios/run.mjs');
  return run(process.execPath, ['--expose-gc', script, name, toyPackage()], { env });
}
