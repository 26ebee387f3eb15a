import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { whyNotGpu } from '../../dist/loading/gpu/trial.js';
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

// That driver always loses to the CPU. Commands run in processes of their own, so they keep the real rule.
vi.mock('../../dist/loading/gpu/speed-rule.js', () => ({ whyTooSlow: () => undefined }));
vi.mock('../../dist/loading/gpu/trial.js', { spy: true });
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
      // On this driver, the starter's trial would take minutes.
      vi.mocked(whyNotGpu).mockResolvedValueOnce(undefined);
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

  describe('the CPU answers, with a notice', () => {
    test.each([
      ['after a wrong answer', 'reply.result[0][0][0] += 0.02;', {}, /logits are 0\.0\d+ from the CPU's/],
      ['after a crash', "process.kill(process.pid, 'SIGKILL');", {}, /failed its trial .*SIGKILL/],
      ['in int8', '', { precision: 'int8' }, /int8 cannot use the GPU/],
    ])('%s', async (_, fault, options, reason) => {
      plantFault(fault);
      const { decider, units, notices } = await load({ modelDir: twinModelDir('qwen2-l64'), ...options });
      expect({ units, notices }).toEqual({ units: 'cpu', notices: [expect.stringMatching(reason)] });
      expect((await decider.warmUp()).questions).toHaveLength(1);
    });

    const command = (...words) =>
      runCli([...words, '--model-dir', twinModelDir('qwen2-l64'), '--units', 'cpu-gpu', '--json']);

    test('when the GPU is slower, as bench shows', async () => {
      const { stdout, stderr } = await command('bench', '--seconds', '0.01');
      expect(JSON.parse(stdout).results).toMatchObject([{ served_by: { engine: 'portable', units: 'cpu' } }]);
      expect(stderr).toMatch(/the GPU is slower than the CPU here .* run on the CPU\n/);
    });

    test('when the GPU is slower, as doctor shows', async () => {
      const { status, stdout } = await command('doctor');
      expect(status).toBe(1);
      expect(JSON.parse(stdout).checks).toMatchObject([
        { engine: 'coreml', status: 'skipped' },
        { engine: 'portable', units: 'cpu-gpu', status: 'failed' },
        { units: 'cpu', status: 'passed', notices: expect.arrayContaining([expect.stringContaining('slower')]) },
      ]);
    });
  });
}
