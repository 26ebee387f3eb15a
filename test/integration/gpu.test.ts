import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Decider } from '../../dist/runtime/decider.js';
import { describeEngineContract } from '../backends/engine-contract.js';
import { openProgram } from '../support/backends.js';
import { runCli } from '../support/cli.js';
import { readJsonLines, scratchDir, twinModelDir } from '../support/fixtures.js';
import { KEV_08B_CASES, KEV_08B_DIR } from '../support/kev-0.8b.js';
import { expectReference, REFERENCE } from '../support/starter.js';
import { hasTool } from '../support/tools.js';
import { largestDifference } from '../support/vectors.js';

// WebGPU on Chromium's software Vulkan driver, which has no f16. It shows that answers are right, and nothing of speed.

const CHROMIUM = '/usr/lib/chromium';
const DRIVER = join(CHROMIUM, 'vk_swiftshader_icd.json');

vi.setConfig({ testTimeout: 600_000 });

async function load(options) {
  const [notices, phases]: string[][] = [[], []];
  const decider = await Decider.load({
    ...{ engine: 'portable', units: 'cpu-gpu', overflow: 'truncate', ...options },
    onNotice: (message) => notices.push(message),
    onProgress: ({ phase }) => phases.push(phase),
  });
  onTestFinished(() => decider.close());
  return { decider, notices, phases, ...decider.info.served_by };
}

/** Two of a twin's requests, with PyTorch's probabilities. */
function casesOf(modelDir) {
  return readJsonLines(join(modelDir, 'expected.jsonl'))
    .slice(0, 2)
    .map((line) => ({ ...line, questions: line.questions.map(({ whole }) => ({ probabilities: whole })) }));
}

/** Runs `fault` on each result that a GPU's process is about to send, after its load. */
function plantFault(fault) {
  const path = join(scratchDir(), 'fault.cjs');
  const hook = `const send = process.send?.bind(process);
    if (send) process.send = (reply, ...rest) => {
      if (reply.id > 0 && reply.result) { ${fault} }
      return send(reply, ...rest);
    };`;
  writeFileSync(path, hook);
  vi.stubEnv('NODE_OPTIONS', `--require ${path}`);
}

if (hasTool(existsSync(DRIVER), "the software Vulkan driver in Debian's chromium package (.ci/install-http)")) {
  Object.assign(process.env, { VK_ICD_FILENAMES: DRIVER, LD_LIBRARY_PATH: CHROMIUM });
  afterEach(() => vi.unstubAllEnvs());

  describeEngineContract('portable', (packagePath) => openProgram('portable', { packagePath }, 'cpu-gpu'));

  describe("the GPU gives PyTorch's answers", () => {
    test('for the starter, with its reader', async () => {
      const { decider, units, graph, notices, phases } = await load({ model: 'starter' });
      expect({ units, graph, notices }).toEqual({ units: 'cpu-gpu', graph: 'unpadded', notices: [] });
      const { request_text, questions } = REFERENCE.find(({ name }) => name === 'json-object');
      const [found, wanted] = [(await decider.decide(request_text)).questions, questions].map((each) =>
        each.flatMap(({ probabilities }) => probabilities),
      );
      expect(largestDifference(found, wanted)).toBeLessThan(0.001);
      expect(phases).toEqual(['reading', 'loading', 'ready', 'loading', 'ready']);
    });

    test.each([
      ['qwen2-e8', 'auto', 'fast'],
      ['qwen3-fp16', 'auto', 'fast'],
      ['qwen2-l64', 'faithful', 'faithful'],
    ])('for %s with graph %s', async (name, asked, graph) => {
      const modelDir = twinModelDir(name);
      const loaded = await load({ modelDir, graph: asked });
      expect(loaded).toMatchObject({ units: 'cpu-gpu', graph, notices: [] });
      await expectReference(loaded.decider, casesOf(modelDir));
    });

    test('for Kev 0.8B, also from its cache', async () => {
      const loaded = await load({ modelDir: KEV_08B_DIR });
      expect(loaded).toMatchObject({ units: 'cpu-gpu', graph: 'fast', notices: [] });
      const cases = Object.values(KEV_08B_CASES).slice(0, 4);
      for (const { name, request_text, questions } of [...cases, ...cases]) {
        const answered = (await loaded.decider.decide(request_text)).questions;
        for (const [at, { row }] of questions.entries()) {
          expect(largestDifference(answered[at].probabilities, row), name).toBeLessThan(0.005);
        }
      }
    });
  });

  test("a driver's crash fails the running request, and not the process", async () => {
    plantFault("process.kill(process.pid, 'SIGKILL');");
    const { decider } = await load({ modelDir: twinModelDir('qwen2-l64') });
    await expect(decider.warmUp()).rejects.toMatchObject({ code: 'prediction_failed' });
  });

  test('with no driver, the load fails and names the remedy', async () => {
    vi.stubEnv('VK_ICD_FILENAMES', join(scratchDir(), 'none.json'));
    const message = expect.stringContaining('--units cpu');
    await expect(load({ modelDir: twinModelDir('qwen2-l64') })).rejects.toMatchObject({
      code: 'engine_unavailable',
      message,
    });
  });

  test('doctor checks the GPU when it is named', async () => {
    const flags = ['--model-dir', twinModelDir('qwen2-l64'), '--engine', 'portable', '--units', 'cpu-gpu', '--json'];
    const { stdout } = await runCli(['doctor', ...flags]);
    expect(JSON.parse(stdout).checks).toMatchObject([{ engine: 'portable', units: 'cpu-gpu', status: 'passed' }]);
  });
}
