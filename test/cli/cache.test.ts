import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { newProcessTag } from '../../dist/files/lock.js';
import { packageFingerprint } from '../../dist/store/fingerprint.js';
import { expectFailure, runCli } from '../support/cli.js';
import { scratchDir, twinModelDir } from '../support/fixtures.js';
import { KEV_08B_DIR } from '../support/kev-0.8b.js';
import { filesOf } from '../support/mock-hub.js';

function write(folder, paths, content = 'mine') {
  for (const path of paths) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

it('cache shows and clears what was derived, and nothing else in its folder', async () => {
  const [root, linked, large] = [scratchDir(), scratchDir(), scratchDir()];
  const env = { KEV_CACHE_DIR: root };
  const hex = 'a'.repeat(64);
  write(linked, ['entry.json']);
  write(root, [
    ...['notes.txt', 'int8/notes.txt', 'int8/v1/notes.txt', 'int8/v1/mine/entry.json', `int8/v1/${hex}/unsealed.txt`],
    ...[
      'fingerprints/v1/mine.json',
      'coreml/v1/.work-notes/a',
      'hub/models--a--b/blobs/c',
      `int8/v2/${hex}/entry.json`,
    ],
    `coreml/v1/.work-${newProcessTag()}/scratch/under-way`,
  ]);
  symlinkSync(linked, join(root, 'int8/v1', 'b'.repeat(64)), 'junction');
  const others = filesOf(root);

  const flags = ['--request-json', '-', '--engine', 'portable', '--precision', 'int8'];
  const input = '{"state":"Late again.","questions":{"q":{"type":"noul"}}}';
  expect((await runCli([...flags, '--model-dir', twinModelDir('qwen2-e8')], { input, env })).status).toBe(0);
  expect((await runCli([...flags, '--model-dir', KEV_08B_DIR], { input, env })).status).toBe(0);
  write(large, ['weight.bin'], Buffer.alloc(2 ** 20));
  await packageFingerprint({ packagePath: large }, root);
  const killed = newProcessTag().replace(`-${process.pid}-`, `-${spawnSync(process.execPath, ['-v']).pid}-`);
  write(root, [`coreml/v1/.work-${killed}/scratch/model.mlpackage/Manifest.json`, 'addon/v1/failed-build.log']);
  // The release's int8 weights, which are no longer read.
  write(root, [`int8/v1/${'c'.repeat(64)}/entry.json`, `int8/v1/${'c'.repeat(64)}-fused_S32_P192_B16_K16/entry.json`]);
  const ours = Object.entries(filesOf(root)).filter(([path]) => !(path in others));

  const shown = JSON.parse((await runCli(['cache', '--json'], { env })).stdout);
  expect(shown).toMatchObject({ path: root, bytes: Buffer.concat(ours.map(([, bytes]) => bytes)).length });
  expect(Object.fromEntries(shown.kinds.map(({ kind, count }) => [kind, count]))).toEqual({
    translations: 2,
    encoders: 0,
    ...{ compiled: 0, addon: 1, int8: 4, verdicts: 2, fingerprints: 3, unfinished: 1 },
  });
  expect((await runCli(['cache'], { env })).stdout).toMatch(/^int8 +4 +[\d.]+ kB$/m);

  expect(await runCli(['cache', 'clear'], { env })).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Removed/),
  });
  expect(filesOf(root)).toEqual(others);
});

it('cache copes with a folder that is not there, and refuses an unknown action', async () => {
  const env = { KEV_CACHE_DIR: join(scratchDir(), 'none') };
  expect((await runCli(['cache', 'clear'], { env })).stdout).toBe(`Removed 0 B from ${env.KEV_CACHE_DIR}\n`);
  expectFailure(await runCli(['cache', 'purge'], { env }), 'invalid_option', /show, clear/);
});
