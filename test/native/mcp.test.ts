import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { tinyModelDir } from '../support/fixtures.js';
import { callLine, spawnMcp } from '../support/mcp.js';
import { TINY_CASES } from '../support/vectors.js';
import { buildAddon } from './support/builds.js';
import { newMachine } from './support/double.js';
import { recordTinyModel } from './support/portable-recordings.js';
import { pretendMacEnv } from './support/pretend-mac.js';
import { describeNative } from './support/tools.js';

const { request_text } = TINY_CASES.find(({ name }) => name === 'choice-plain');

describeNative('kev-serve mcp on a Mac', () => {
  it("answers the handshake before the addon is built, and keeps Core ML's prints out of the protocol", async () => {
    await recordTinyModel();
    const machine = newMachine(await buildAddon());
    const env = { ...machine.env, ...(await pretendMacEnv()), KEV_COREML_ADDON: '' };
    const { ask, next, child, stderr } = await spawnMcp(['--model-dir', tinyModelDir()], env);
    onTestFinished(() => void child.kill('SIGKILL'));
    const addons = join(machine.cache, 'addon/v1');
    const built = () => (existsSync(addons) ? readdirSync(addons).filter((name) => !/\.(lock|work-)/.test(name)) : []);
    expect(built()).toEqual([]);

    const decide = async () => (await ask(callLine(1, 'decide', request_text.replaceAll('\n', ' ')))).result;
    let result = await decide();
    while (result.content[0].text.startsWith('error [busy]')) result = await decide();
    expect(result.structuredContent.served_by.engine).toBe('coreml');
    expect(built()).toHaveLength(1);
    child.stdin.end();
    expect(await next()).toBeUndefined();
    expect(await stderr).toMatch(/E5RT noise.*buffered noise/s);
  });
});
