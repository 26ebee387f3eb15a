// kev-serve and Python's huggingface_hub share one cache. Both talk only to a mock Hub on loopback.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { twinModelDir } from '../support/fixtures.js';
import { KEV_08B_DIR } from '../support/kev-0.8b.js';
import { filesOf, REPO, sha256, startHub } from '../support/mock-hub.js';
import { hasTool } from '../support/tools.js';

const PYTHON = join(process.env.KEV_TOOLS_DIR ?? join(tmpdir(), 'kev-serve-tools'), 'hub/bin/python');

async function python(expression, env) {
  const script = `import json\nfrom huggingface_hub import *\nprint(json.dumps(${expression}))`;
  const { stdout } = await promisify(execFile)(PYTHON, ['-c', script], { env: { ...process.env, ...env } });
  return JSON.parse(stdout);
}

function modelFiles() {
  const { 'expected.jsonl': _, ...files } = filesOf(twinModelDir('qwen2-e8'));
  return files;
}

const digestsOf = (files) => Object.fromEntries(Object.entries(files).map(([path, bytes]) => [path, sha256(bytes)]));

if (hasTool(existsSync(PYTHON), 'huggingface_hub (run .ci/install-hub)')) {
  test('Python reads our cache offline, finds nothing amiss, and online downloads nothing again', async () => {
    const files = modelFiles();
    const hub = await startHub(files);
    const ours = (await runCli(['pull', REPO], { env: hub.env })).stdout.trim();
    const read = `[snapshot_download('${REPO}'), [str(each) for each in scan_cache_dir().warnings]]`;
    hub.calls.length = 0;
    expect(await python(read, { ...hub.env, HF_HUB_OFFLINE: '1' })).toEqual([ours, []]);
    expect(hub.calls).toEqual([]);
    expect(digestsOf(filesOf(ours))).toEqual(digestsOf(files));

    // A new commit with the same files: Python must find each of our blobs by its name.
    hub.publish(files);
    expect(await python(`snapshot_download('${REPO}')`, hub.env)).not.toBe(ours);
    expect(hub.downloads()).toEqual([]);
  });

  test('Python finds nothing amiss in a download for one engine, and completes it', async () => {
    const hub = await startHub(filesOf(KEV_08B_DIR));
    const ours = (await runCli(['pull', REPO, '--engine', 'portable'], { env: hub.env })).stdout.trim();
    const complete = `[[str(each) for each in scan_cache_dir().warnings], snapshot_download('${REPO}')]`;
    expect(await python(complete, hub.env)).toEqual([[], ours]);
    expect(hub.downloads('weight.bin')).toHaveLength(3);
    const { models } = JSON.parse((await runCli(['models', '--json'], { env: hub.env })).stdout);
    expect(models.at(-1)).toMatchObject({ name: REPO, status: 'downloaded' });
    expect(models.at(-1)).not.toHaveProperty('missing_packages');
  });

  test("we check Python's cache without downloading, and answer from it offline", async () => {
    const hub = await startHub(modelFiles());
    const theirs = await python(`snapshot_download('${REPO}')`, hub.env);
    hub.calls.length = 0;
    expect(await runCli(['pull', REPO], { env: hub.env })).toEqual({ status: 0, stdout: `${theirs}\n`, stderr: '' });
    expect(hub.downloads()).toEqual([]);

    await hub.stop();
    const input = '{"state":"Late again.","questions":{"q":{"type":"noul"}}}';
    const env = { ...hub.env, HF_HUB_OFFLINE: '1' };
    const { stdout } = await runCli(['--request-json', '-', '--engine', 'portable', '--model', REPO], { input, env });
    expect(JSON.parse(stdout).served_by.model).toBe(REPO);
  });
}
