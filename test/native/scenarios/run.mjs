// Usage: run.mjs SCENARIO TOY_PACKAGE. Prints nothing on stderr unless the scenario fails or leaves objects alive.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openCoreMLEngine } from '../../../dist/backends/coreml-loading.js';
import { SCENARIOS } from './scenarios.mjs';

const [name, packagePath] = process.argv.slice(2);

function dlopen(path) {
  const module = { exports: {} };
  process.dlopen(module, path);
  return module.exports;
}

const { liveObjects } = dlopen(process.env.COREML_DOUBLE_LIBRARY);
const addon = dlopen(process.env.KEV_COREML_ADDON);
const log = join(process.env.COREML_DOUBLE_HOME, 'events.jsonl');

// Held until the count is taken, so that garbage collection cannot make up for a close() that frees nothing.
const opened = [];
function keep(model) {
  opened.push(model);
  return model;
}

async function untilNothingIsAlive() {
  for (let attempt = 0; attempt < 300 && liveObjects() > 0; attempt++) {
    globalThis.gc();
    await sleep(10);
  }
  assert.equal(liveObjects(), 0, 'Core ML objects are still alive');
}

await SCENARIOS[name]({
  addon,
  packagePath,
  liveObjects,
  untilNothingIsAlive,
  openEngine: async () => keep(await openCoreMLEngine({ packagePath, units: 'all' })),
  loadModel: async () => keep(await addon.load(await addon.compile(packagePath), 'all')),
  inject(faults) {
    process.env.COREML_DOUBLE_FAULTS = faults;
  },
  async held() {
    while (!(existsSync(log) && readFileSync(log, 'utf8').includes('"held"'))) await sleep(5);
  },
  release: () => writeFileSync(join(process.env.COREML_DOUBLE_HOME, 'release'), ''),
});

await Promise.all(opened.map((model) => model.close()));
await untilNothingIsAlive();
opened.length = 0;
