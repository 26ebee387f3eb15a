import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { startServer } from '../../dist/http/server.js';
import { CLI } from './cli.js';
import { TWIN_CASES } from './files.js';
import { FIXTURES, twinModelDir } from './fixtures.js';
import { largestDifference, probabilitiesOf } from './vectors.js';

const TWIN = 'qwen2-e8';
const JSON_HEADERS = { 'content-type': 'application/json' };
export const ZSTD = JSON.parse(readFileSync(join(FIXTURES, 'http/zstd.json'), 'utf8'));

/** Requests with PyTorch's probabilities on the twin that these servers load. */
export const CASES = TWIN_CASES.filter(({ questions }) => questions.every(({ whole }) => whole));
export const SHORT = CASES[0];
export const CHOICE = CASES[1];

export function expectAnswers(answers, { questions }) {
  expect(Object.keys(answers).sort()).toEqual(questions.map(({ id }) => id).sort());
  for (const { id, whole } of questions)
    expect(largestDifference(probabilitiesOf(answers[id]), whole)).toBeLessThan(2e-4);
}

export function manyQuestions(count, state = 'The parcel is late.') {
  const questions = Array.from({ length: count }, (_, n) => [`q${n}`, { type: 'noul', instructions: `Is it ${n}?` }]);
  return { state, questions: Object.fromEntries(questions) };
}

/** Unlike fetch, it can send any Host, and never retries or pools. A body that is an object goes as JSON. */
export function send(
  url,
  { body = undefined, method = body === undefined ? 'GET' : 'POST', headers = {}, signal = undefined } = {},
) {
  const bytes = typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body;
  return new Promise((resolve, reject) => {
    const options = { method, headers: { ...JSON_HEADERS, ...headers }, agent: false, signal };
    const onResponse = async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const json = response.headers['content-type'] === 'application/json' && text ? JSON.parse(text) : undefined;
      return { status: response.statusCode, headers: response.headers, text, json };
    };
    httpRequest(url, options, (response) => resolve(onResponse(response)))
      .on('error', reject)
      .end(bytes);
  });
}

export const jsonLines = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Writes bytes as they are. `reply` is all that came back when the server closed. */
export function rawConnection(url, bytes) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  const chunks = [];
  socket
    .on('data', (chunk) => chunks.push(chunk))
    .on('error', () => undefined)
    .write(bytes);
  return {
    socket,
    reply: new Promise((resolve) => socket.on('close', () => resolve(Buffer.concat(chunks).toString()))),
  };
}

function client(url) {
  return {
    url,
    get: (path, options = {}) => send(url + path, options),
    post: (suffix, body, options = {}) => send(`${url}/v1/systemone${suffix}`, { body, ...options }),
    async metric(name) {
      const line = (await send(`${url}/metrics`)).text.split('\n').find((each) => each.startsWith(`${name} `));
      return Number(line?.split(' ').at(-1) ?? 0);
    },
  };
}

/** A server in this process. A protocol of the test's own hands over its insides. */
export async function serveHere({ model = {}, protocols = [], ...options } = {}) {
  const logs = [];
  let service: unknown;
  const handle = (exchange) => {
    service = exchange.service;
    return { type: 'text/plain', body: '' };
  };
  const server = await startServer({
    host: '127.0.0.1',
    port: 0,
    model: { modelDir: twinModelDir(TWIN), engine: 'portable', ...model },
    log: (level, msg, fields) => logs.push({ level, msg, ...fields }),
    protocols: [{ name: 'test', routes: [{ method: 'GET', path: '/insides', isOpen: true, handle }] }, ...protocols],
    ...options,
  });
  await server.ready;
  await send(`${server.url}/insides`);
  return { ...client(server.url), close: server.close, logs, service };
}

/** Makes the model's passes wait until the test lets them go, so that load needs no clock. */
export function holdModel({ service }) {
  const { runner } = service.loaded.decider.model;
  const { run } = runner;
  const waiting = [];
  let isHeld = true;
  const gate = {
    rowsRun: 0,
    async step() {
      await gate.reached();
      waiting.shift()();
    },
    reached: () => until(() => waiting.length > 0),
    open() {
      isHeld = false;
      for (const resume of waiting.splice(0)) resume();
    },
  };
  runner.run = async (steps) => {
    if (isHeld) await new Promise((resume) => waiting.push(resume));
    for (const { rows } of steps) gate.rowsRun += rows.length;
    return run(steps);
  };
  onTestFinished(() => {
    gate.open();
    runner.run = run;
  });
  return gate;
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

export function until(isSo) {
  return expect.poll(isSo, { timeout: 60_000, interval: 10 }).toBe(true);
}

export function serveArguments(...flags) {
  const model = flags.includes('--model-dir') ? [] : ['--model-dir', twinModelDir(TWIN)];
  return ['serve', '--port', '0', '--engine', 'portable', ...model, ...flags];
}

/** `kev-serve serve` in a process of its own. */
export async function serveCommand(flags = [], env = {}) {
  const child = spawn(process.execPath, [CLI, ...serveArguments(...flags)], { env: { ...process.env, ...env } });
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const exited = once(child, 'close').then(([status]) => ({ status, stderr }));
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => [])]);
  if (!url) throw new Error(`The server did not start: ${stderr}`);
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  return { ...client(url), child, stop, exited };
}
