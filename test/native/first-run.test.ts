// The bundled models on a pretended Mac where something is wrong with Core ML or with Apple's tools.
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, beforeAll, beforeEach, expect, it, vi } from 'vitest';
import { Kev, KevError, predict } from '../../dist/index.js';
import { locateModel } from '../../dist/loading/locate-model.js';
import { Decider } from '../../dist/runtime/decider.js';
import { SupervisedWorker } from '../../dist/threads/supervised.js';
import { expectFailure, runCli } from '../support/cli.js';
import { ROOT, scratchDir, tinyModelDir } from '../support/fixtures.js';
import { REFERENCE } from '../support/starter.js';
import { largestDifference, probabilitiesOf } from '../support/vectors.js';
import { buildAddon } from './support/builds.js';
import { enterMachine, inject } from './support/double.js';
import { recordAllWhile, recordTinyModel } from './support/portable-recordings.js';
import { pretendMacEnv } from './support/pretend-mac.js';
import { describeNative } from './support/tools.js';

const TICKET = join(ROOT, 'examples/ticket.json');
const REQUEST = readFileSync(TICKET, 'utf8');
const BUNDLED = ['starter', 'starter-1'];
const ON_PORTABLE = { engine: 'portable', units: 'cpu' };
/** The reference is fp32's. A cache that cannot be written must lead there by itself. */
const FP32 = ['--precision', 'fp32'];
const NO_ADDON = { KEV_COREML_ADDON: '' };

const because = (reason) => expect.stringMatching(new RegExp(`model runs on the portable engine, because .*${reason}`));

function expectTicket({ answers }) {
  for (const { id, probabilities } of REFERENCE.find(({ name }) => name === 'ticket').questions) {
    expect(largestDifference(probabilitiesOf(answers[id]), probabilities), id).toBeLessThan(0.002);
  }
}

describeNative('the first run on a Mac', () => {
  let machine: ReturnType<typeof enterMachine>;

  async function readmeCommand(env, flags = []) {
    return runCli(['--request-json', TICKET, ...flags], {
      env: { ...(await pretendMacEnv()), ...env },
    });
  }

  async function ask(options = {}) {
    const notices = [];
    const onNotice = (notice) => notices.push(notice);
    return { ...(await predict(undefined, REQUEST, { model: 'starter', onNotice, ...options })), notices };
  }

  beforeAll(async () => {
    enterMachine(await buildAddon());
    await recordTinyModel();
    for (const model of BUNDLED) {
      await recordAllWhile(await (await locateModel({ model })).programs(), () => ask({ model, engine: 'coreml' }));
    }
  });

  beforeEach(async () => {
    machine = enterMachine(await buildAddon());
    // Workers have a `process` of their own, so onnxruntime still loads its Linux binary.
    vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  });

  afterEach(() => vi.restoreAllMocks());

  it.each([
    ['a compiler that fails', { ...NO_ADDON, FAKE_MAC_ERROR: 'clang: error: no SDK' }, 'clang: error: no SDK'],
    ['an addon that will not load', { KEV_COREML_ADDON: TICKET }, 'cannot load the Core ML addon'],
    ['a cache that cannot be written', { KEV_CACHE_DIR: join(TICKET, 'cache') }, 'KEV_CACHE_DIR'],
    ['a Core ML that prints, and then fails', { COREML_DOUBLE_FAULTS: 'load-exception' }, 'injected exception'],
  ])("answers the README's command with %s", async (_, env, reason) => {
    const { status, stdout, stderr } = await readmeCommand(env, 'KEV_CACHE_DIR' in env ? [] : FP32);
    expect(status, stderr).toBe(0);
    expectTicket(JSON.parse(stdout));
    expect(JSON.parse(stdout).served_by).toMatchObject(ON_PORTABLE);
    expect(stderr).toEqual(because(reason));
    expect(stderr).not.toContain('--engine portable');
  });

  it("answers without Apple's tools, and runs none of the stubs that would open their installer", async () => {
    const stubs = scratchDir();
    for (const name of ['python', 'python3', 'make', 'cc', 'c++', 'clang', 'git', 'xcrun', 'xcodebuild']) {
      writeFileSync(join(stubs, name), `#!/bin/sh\ntouch "${stubs}/dialog"\nexit 1\n`);
      chmodSync(join(stubs, name), 0o755);
    }
    const PATH = stubs + delimiter + (await pretendMacEnv()).PATH;
    const bare = { ...NO_ADDON, FAKE_MAC_WITHOUT_TOOLS: '1', NODE_GYP_FORCE_PYTHON: undefined, PATH };
    const { stdout, stderr } = await readmeCommand(bare, FP32);
    expectTicket(JSON.parse(stdout));
    expect(stderr).toEqual(because('xcode-select --install'));
    expectFailure(await readmeCommand(bare, ['--engine', 'coreml']), 'engine_unavailable', /--engine portable/);
    expect(existsSync(join(stubs, 'dialog'))).toBe(false);
  });

  it.each([
    ['starter', 'compile-error', 'compile_failed'],
    ['starter', 'predict-error', 'prediction_failed'],
    ['starter', 'nan', 'invalid_output'],
    ['starter', 'collapse-tuned', 'invalid_output'],
    ['starter', 'collapse-logits', 'invalid_output'],
    ['starter-1', 'load-error', 'load_failed'],
    ['starter-1', 'collapse-logits', 'invalid_output'],
  ])('%s falls back from %s, and at the next start too, unless Core ML is named', async (model, fault, code) => {
    inject(fault);
    const { served_by, notices } = await ask({ model });
    expect([served_by, notices]).toMatchObject([{ model, ...ON_PORTABLE }, [because('macOS 14.5')]]);
    await expect(ask({ model, engine: 'coreml' })).rejects.toMatchObject({ code });
    inject('');
    expect(await ask({ model })).toMatchObject({ served_by: { engine: 'coreml' }, notices: [] });
  });

  it('checks once for each compile, OS build and choice of units', async () => {
    const isChecked = async (options = {}) => {
      const before = machine.events('predict').length;
      expectTicket(await ask(options));
      // The request itself takes one pass of each network.
      return machine.events('predict').length - before > 2;
    };
    expect([await isChecked(), await isChecked(), await isChecked({ units: 'cpu' })]).toEqual([true, false, true]);
    vi.stubEnv('COREML_DOUBLE_OS', 'Version 15.0 (Build 24A335)');
    expect([await isChecked(), await isChecked()]).toEqual([true, false]);

    rmSync(join(machine.cache, 'coreml'), { recursive: true });
    inject('collapse-logits');
    for (const start of ['fresh', 'cached']) {
      expect((await ask()).notices, start).toEqual([because('away from its reference')]);
    }
  });

  it('learns at the start that the reader will not load, though it passed before', async () => {
    await ask();
    const phases = [];
    const onProgress = ({ phase }) => {
      phases.push(phase);
      if (phases.filter((each) => each === 'loading').length === 2) inject('load-error');
    };
    await using kev = await Kev.load({ model: 'starter', precision: 'fp32', onProgress, onNotice: () => undefined });
    expect(kev.info.served_by).toMatchObject(ON_PORTABLE);
    expect(phases.indexOf('ready')).toBe(phases.length - 1);
    expectTicket(await kev.decide(REQUEST));
  });

  it('embeds for teaching on the portable engine, beside another model', async () => {
    const notices = [];
    const decider = await Decider.load({ modelDir: tinyModelDir(), onNotice: (notice) => notices.push(notice) });
    inject('compile-error');
    const embedder = await decider.embedders.get({ id: 'minilm' });
    const [{ vector }] = await embedder.embed(['Hello']).finally(() => decider.close());
    expect(Math.hypot(...vector)).toBeCloseTo(1);
    expect(decider.info.served_by.engine).toBe('coreml');
    expect(notices).toEqual([
      expect.stringMatching(/^minilm runs on the portable engine, because .*could not compile/),
    ]);
  });

  it("gives Core ML's failure where the portable engine does not load either", async () => {
    const start = SupervisedWorker.start.bind(SupervisedWorker);
    vi.spyOn(SupervisedWorker, 'start').mockImplementation((plan) =>
      plan.name === 'engine' ? Promise.reject(new KevError('engine_unavailable', 'no binary')) : start(plan),
    );
    inject('compile-error');
    const message = expect.stringMatching(
      /^Core ML could not compile.*of macOS; the portable engine does not load here/,
    );
    await expect(ask()).rejects.toMatchObject({ code: 'compile_failed', message });
  });

  it('does not fall back from a bad request, a bad option or an abort', async () => {
    const notices = [];
    const options = { model: 'starter', onNotice: (notice) => notices.push(notice) };
    await expect(predict(undefined, '{', options)).rejects.toMatchObject({ code: 'invalid_json' });
    await expect(Kev.load({ ...options, precision: 'int8' })).rejects.toMatchObject({ code: 'invalid_option' });
    const controller = new AbortController();
    const onProgress = ({ phase }) => phase === 'loading' && controller.abort();
    const aborting = Kev.load({ ...options, onProgress, signal: controller.signal });
    await expect(aborting).rejects.toMatchObject({ code: 'aborted' });
    expect((await ask()).served_by.engine).toBe('coreml');
    expect(notices).toEqual([]);
  });
});
