import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { readJsonLines, scratchDir } from '../../support/fixtures.js';
import { TOY_DESCRIPTION, TOY_ROWS, toyInputs, toyRawOutputs } from '../scenarios/toy-model.mjs';
import { RECORDINGS, recordModel } from './recordings.js';

/** A machine with an empty cache, on which Core ML is the double. `env` puts a process on it. */
export function newMachine(build) {
  const home = scratchDir();
  const cache = join(home, 'cache');
  const events = (kind) => {
    const log = join(home, 'events.jsonl');
    return existsSync(log) ? readJsonLines(log).filter(({ event }) => event === kind) : [];
  };
  const list = (folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);
  return {
    home,
    cache,
    env: { ...build.env, KEV_CACHE_DIR: cache, COREML_DOUBLE_HOME: home, COREML_DOUBLE_RECORDINGS: RECORDINGS },
    events,
    /** Everything in the folder of compiled models, locks and unfinished work included. */
    compiledEntries: () => list(join(cache, 'coreml/v1')),
    temporaryFiles: () => list(join(home, 'tmp')),
    /** Resolves once a `…-hold` fault has stopped a call. `release` lets such calls go on. */
    held: () => vi.waitUntil(() => events('held').length > 0, { timeout: 100_000 }),
    release: () => writeFileSync(join(home, 'release'), ''),
  };
}

/** Writes and records the toy model. Its weights are large enough to be linked and memoized. */
export function toyPackage({ description = TOY_DESCRIPTION } = {}) {
  const path = join(scratchDir(), 'toy model é.mlpackage');
  const data = join(path, 'Data/com.apple.CoreML');
  mkdirSync(join(data, 'weights'), { recursive: true });
  writeFileSync(join(path, 'Manifest.json'), '{}');
  writeFileSync(join(data, 'model.mlmodel'), JSON.stringify(description));
  writeFileSync(join(data, 'weights/weight.bin'), Buffer.alloc(2 ** 20, 1));
  const record = recordModel(path, description);
  for (let row = 0; row < TOY_ROWS; row++) record(toyInputs(row), toyRawOutputs(row));
  return path;
}

/** Puts this process on a new machine, until the next call. */
export function enterMachine(build) {
  const machine = newMachine(build);
  for (const [name, value] of Object.entries(machine.env)) vi.stubEnv(name, value);
  vi.stubEnv('COREML_DOUBLE_OS', undefined);
  inject('');
  return machine;
}

/** Sets the double's faults for this process. */
export function inject(faults) {
  vi.stubEnv('COREML_DOUBLE_FAULTS', `quiet ${faults}`);
}
