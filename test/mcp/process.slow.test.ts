import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { serveSets } from '../../dist/core/named-sets.js';
import { startMcp } from '../../dist/mcp/server.js';
import { Decider } from '../../dist/runtime/decider.js';
import { expectFailure, runCli } from '../support/cli.js';
import { VERSION_1 } from '../support/files.js';
import { readJsonLines, scratchDir, tinyModelDir } from '../support/fixtures.js';
import { callLine, connectMcp, expectToolError, INITIALIZE, setsFolder, spawnMcp } from '../support/mcp.js';
import { REPO, startHub } from '../support/mock-hub.js';

const questions = { spam: { type: 'noul', instructions: 'Is this spam?' } };
const REQUEST = { state: 'WIN a prize now!', questions };
const PING = '{"jsonrpc":"2.0","id":"ping","method":"ping"}';
const PONG = { jsonrpc: '2.0', id: 'ping', result: {} };

const MANY_STATES = Array.from({ length: 1000 }, (_, at) => `You have won prize number ${at}!`);
const CALL_MANY = JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: { name: 'decide_many', arguments: { states: MANY_STATES, questions }, _meta: { progressToken: 'many' } },
});

async function connected(...how) {
  const mcp = await connectMcp(...how);
  onTestFinished(() => mcp.client.close());
  return mcp;
}

async function spawned(...how) {
  const mcp = await spawnMcp(...how);
  onTestFinished(() => void mcp.child.kill('SIGKILL'));
  return mcp;
}

describe('on the wire', () => {
  it('reads what JSON.parse would lose, as --request-json does', async () => {
    const request = `{"state":{"b":1.0,"10":12345678901234567890,"2":"é","__proto__":"x"},"questions":{"__proto__":
      {"type":"choice","criteria":{"10":"no","2":null,"__proto__":null,"10":"ten"}}}}`.replace(/\n */, '');
    const flags = ['--model-dir', tinyModelDir()];
    const expected = JSON.parse((await runCli(['--request-json', '-', ...flags], { input: request })).stdout);
    expect(expected).toMatchObject({
      option_keys: ['10', '2', '__proto__'],
      warnings: [expect.stringContaining('more than once')],
    });

    const { ask } = await spawned(flags);
    const { structuredContent } = (await ask(callLine(1, 'decide', request))).result;
    expect(JSON.stringify(structuredContent)).toBe(JSON.stringify(expected));
    const lossy = (await ask(callLine(2, 'decide', JSON.stringify(JSON.parse(request))))).result;
    expect(lossy.structuredContent.usage).not.toEqual(expected.usage);
  });

  it('answers each bad message with an error, and goes on', async () => {
    const { ask, send, child, stderr } = await spawned();
    const stateOf = (mebibytes) => JSON.stringify({ state: 'word'.padEnd(8).repeat(mebibytes * 2 ** 17), questions });
    // The codes are those of JSON-RPC 2.0, section 5.1.
    for (const [line, id, code, words] of [
      [callLine(1, 'decide', stateOf(65)), undefined, -32600, /over 64 MiB/],
      ['{"id":5,"method":"ping"}', 5, -32600, /not JSON-RPC/],
      ['null', undefined, -32600, /not JSON-RPC/],
      ['hello', undefined, -32700, /not JSON;/],
      [Buffer.from(callLine(7, 'decide', JSON.stringify({ state: 'café', questions })), 'latin1'), 7, -32700, /UTF-8/],
    ]) {
      expect(await ask(line)).toEqual({ jsonrpc: '2.0', id, error: { code, message: expect.stringMatching(words) } });
    }
    const resultOf = async (given) => (await ask(callLine(6, 'decide', given))).result;
    expectToolError(await resultOf(stateOf(5)), 'limit_exceeded', /4 MiB/);
    expectToolError(await resultOf(`{"state":${'['.repeat(1e5)}${']'.repeat(1e5)}}`), 'limit_exceeded', /nested/);
    expectToolError(await resultOf('[]'), 'invalid_request', /arguments must be an object/);
    send('\r');
    expect(await ask(`\uFEFF${PING}\r`)).toEqual(PONG);
    child.stdin.end();
    expect(await stderr).toContain('the message is over 64 MiB');
  });

  it('speaks the 2026 protocol too, and answers from a taught file in --sets', async () => {
    const sets = setsFolder({ triage: readFileSync(join(VERSION_1, 'taught.json'), 'utf8') });
    const { client, call } = await connected(['--sets', sets], { versionNegotiation: { mode: { pin: '2026-07-28' } } });
    expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
    const [, { state, answers }] = readJsonLines(join(VERSION_1, 'taught-answers.jsonl'));
    const { team } = (await call('triage', { state })).structuredContent.answers;
    expect(team).toMatchObject({ choice: answers.team.choice, taught: true, review: true });
  });
});

describe('the model', () => {
  it('gives its failure to load to the agent, and is loaded once that is mended', async () => {
    const folder = join(scratchDir(), 'model');
    const { call } = await connected(['--model-dir', folder]);
    expectToolError(await call('decide', REQUEST), 'model_not_found', /the model did not load: .*model/);
    cpSync(tinyModelDir(), folder, { recursive: true, dereference: true });
    expect((await call('decide', REQUEST)).structuredContent.answers.spam.type).toBe('noul');
  });

  it('stops work on a cancelled call', async () => {
    const decide = vi.spyOn(Decider.prototype, 'decide');
    const input = new PassThrough();
    const sent = [];
    const write = async (line) => sent.push(JSON.parse(line));
    const server = startMcp({
      model: { model: 'starter' },
      sets: serveSets(),
      input,
      write,
      beforeLoad: async () => {},
    });
    onTestFinished(() => server.close().finally(() => decide.mockRestore()));
    input.write(`${INITIALIZE}\n${CALL_MANY}\n`);
    await vi.waitUntil(() => sent.length > 1, { timeout: 100_000 });
    input.write('{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}\n');

    const [decider] = decide.mock.contexts;
    await vi.waitUntil(() => decider.queued === 0, { timeout: 100_000 });
    expect(decide.mock.calls.length).toBeLessThan(MANY_STATES.length / 2);
    expect(sent.filter(({ id }) => id === 1)).toEqual([]);
  });
});

describe('the process', () => {
  it.each([
    ['its input closes', (child) => child.stdin.end()],
    ['it gets SIGTERM', (child) => child.kill('SIGTERM')],
    ['nobody reads', (child) => child.stdout.destroy() && child.stdin.write(`${PING}\n`)],
  ])('lists its tools during a load that never ends, and stops when %s', async (_, stop) => {
    const hub = await startHub({});
    const isLoading = new Promise((resolve) => {
      hub.fault = () => resolve(true) ?? true;
    });
    const { ask, send, child, exited, stderr } = await spawned(['--model', REPO], hub.env);
    await isLoading;
    send(callLine(1, 'decide', JSON.stringify(REQUEST)));
    expect((await ask('{"jsonrpc":"2.0","id":2,"method":"tools/list"}')).result.tools).toHaveLength(2);
    stop(child);
    expect(await exited).toEqual([0, null]);
    expect(await stderr).not.toContain('error');
  });

  it('ends in the middle of a call when its input closes', async () => {
    const { ask, next, child, exited } = await spawned();
    expect((await ask(CALL_MANY)).params).toEqual({ progressToken: 'many', progress: 1, total: 1000 });
    child.stdin.end();
    expect(await exited).toEqual([0, null]);
    for (let reply = await next(); reply; reply = await next()) expect(reply.id).toBeUndefined();
  });

  it('answers what needs no model before it ends with its input', async () => {
    const { status, stdout } = await runCli(['mcp'], { input: `${INITIALIZE}\n${PING}` });
    const replies = stdout.trimEnd().split('\n');
    expect([status, replies.map((line) => JSON.parse(line).id)]).toEqual([0, [0, 'ping']]);
  });

  it("starts from its printed settings in another folder, without the shell's variables", async () => {
    const cwd = setsFolder({ inbox: { questions } });
    const { stdout } = await runCli(['mcp', '--print-config', '--sets', '.', '--date-facts', '--threads', '1'], {
      cwd,
    });
    const { command, args, env } = JSON.parse(stdout).mcpServers.kev;
    expect(args.slice(-3)).toEqual(['--threads', '1', '--date-facts']);
    const input = `${INITIALIZE}\n{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n`;
    expect(String(spawnSync(command, args, { cwd: scratchDir(), env, input }).stdout)).toContain('"name":"inbox"');
  });

  it('does not start with a set that it cannot serve', async () => {
    const outcome = await runCli(['mcp', '--sets', setsFolder({ bad: { questions: {} } })]);
    expectFailure(outcome, 'invalid_question_set', /bad\.json/);
  });
});
