import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';

const NOTICE = new URL('../../dist/loading/notice.js', import.meta.url);
const notices = `import('${NOTICE}').then(async ({ notice }) => {
  for (let turn = 0; turn < 3; turn++) {
    for (let line = 0; line < 20; line++) notice('unheard');
    await new Promise(setImmediate);
  }
})`;
const inWorker = (code) => `new (require('node:worker_threads').Worker)(${JSON.stringify(code)}, { eval: true })`;

async function statusWithClosedStderr(code) {
  const child = spawn(process.execPath, ['-e', code], { stdio: ['ignore', 'ignore', 'pipe'] });
  child.stderr.destroy();
  return (await once(child, 'exit'))[0];
}

test.each([
  ['beside a worker', `${inWorker('setTimeout(() => {}, 1e6)')}.unref(); ${notices}`],
  ['in a worker', inWorker(notices)],
])('a notice to a closed stderr does not end the host, %s', async (_, code) => {
  expect(await statusWithClosedStderr(code)).toBe(0);
});

test("the host's own writes fail as they would without us", async () => {
  expect(await statusWithClosedStderr(`${notices}.then(() => process.stderr.write('own'))`)).toBe(1);
});
