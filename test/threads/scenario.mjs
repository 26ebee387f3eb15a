// Usage: node scenario.mjs SETTINGS_JSON. Each scenario ends threads or the process at an awkward moment.
import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { Kev } from '../../dist/index.js';

const settings = isMainThread ? JSON.parse(process.argv[2]) : workerData;
const { scenario, modelDir, job, delay, cycles } = settings;

const load = (options) => Kev.load({ modelDir, engine: 'portable', onNotice() {}, ...options });
const request = (state) => ({ state, questions: { late: { type: 'noul', instructions: 'Is it late?' } } });
const decide = async (kev, state = 'It has not come.') => (await kev.decide(request(state))).answers.late.noul;
const startWorker = () => new Worker(new URL(import.meta.url), { workerData: { ...settings, scenario: job } });
const resultOf = async (worker) => (await once(worker, 'message'))[0];

const scenarios = {
  async loadDecideClose() {
    const kev = await load();
    const answer = await decide(kev);
    await kev.close();
    return answer;
  },

  neverClose: async () => decide(await load()),

  /** Resolves after the first answer, and leaves onnxruntime busy for ever. */
  async predicting() {
    const kev = await load();
    let count = 0;
    const next = () => decide(kev, `${count++} ${'late '.repeat(150)}`);
    await next();
    Array.from({ length: 8 }, async () => {
      for (;;) await next();
    });
  },

  /** Resolves as the engine starts to load. */
  loading: () => new Promise((resolve) => load({ onProgress: ({ phase }) => phase === 'loading' && resolve() })),

  async childrenKilled() {
    const children = [];
    subscribe('child_process', (message) => children.push(message.process));
    const kev = await load();
    const cut = decide(kev).catch((error) => error.name);
    const running = children.filter(({ connected }) => connected);
    for (const child of running) child.ref();
    await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    return [await cut, await decide(kev)];
  },

  inWorker: () => resultOf(startWorker()),

  inFourWorkers: () => Promise.all([1, 2, 3, 4].map(scenarios.inWorker)),

  fourAtOnce: () => Promise.all([1, 2, 3, 4].map(scenarios.loadDecideClose)),

  async terminate() {
    const worker = startWorker();
    await resultOf(worker);
    await sleep(delay);
    await worker.terminate();
    return scenarios.loadDecideClose();
  },

  async exit() {
    await scenarios[job]();
    await sleep(delay);
    process.exit(7);
  },

  async uncaught() {
    await scenarios[job]();
    await sleep(delay);
    throw new Error('a fault of the caller');
  },

  /** Gives the process's size in MiB after each cycle. */
  async repeat() {
    const sizes = [];
    while (sizes.length < cycles) {
      await scenarios.loadDecideClose();
      sizes.push(Math.round(process.memoryUsage.rss() / 2 ** 20));
    }
    return sizes;
  },
};

const result = await scenarios[scenario]();
if (isMainThread) console.log(JSON.stringify(result));
else parentPort.postMessage(result);
