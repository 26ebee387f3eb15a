// Kev 0.8B's twin through the addon. The double replays the portable engine's outputs for exactly the same bytes.
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, it, vi } from 'vitest';
import { CoreMLEngine } from '../../dist/engine/coreml/coreml-engine.js';
import { Kev, predict } from '../../dist/index.js';
import { planOperations } from '../../dist/jobs/doctor/coreml-system.js';
import { runCli } from '../support/cli.js';
import {
  expectReference,
  FUSED_PACKAGE,
  fused,
  KEV_08B_DIR,
  LONG_ROWS,
  requestOf,
  SHORT_ROWS,
} from '../support/kev-0.8b.js';
import { buildAddon } from './support/builds.js';
import { enterMachine, inject } from './support/double.js';
import { recordAllWhile } from './support/portable-recordings.js';
import { describeNative } from './support/tools.js';

const OPTIONS = { modelDir: KEV_08B_DIR, engine: 'coreml' };
const EVERY_BUCKET = ['state-1', 'state-33', 'state-65', 'state-129', 'state-193', 'state-384', 'fused-and-rows'];
const BY_ROWS = ['state-1', 'fused-and-rows'];
const [CPU_AND_GPU, CPU_AND_NEURAL_ENGINE] = [1, 3];

describeNative('Kev 0.8B on Core ML, replayed by the double', () => {
  let machine: ReturnType<typeof enterMachine>;
  const onMacOS = (version) => vi.stubEnv('COREML_DOUBLE_OS', `Version ${version} (Build 24A335)`);
  const decide = async (name, options = {}) => {
    const notices = [];
    const onNotice = (notice) => notices.push(notice);
    return { ...(await predict(KEV_08B_DIR, requestOf(name), { engine: 'coreml', onNotice, ...options })), notices };
  };

  beforeAll(async () => {
    enterMachine(await buildAddon());
    const packages = [FUSED_PACKAGE, SHORT_ROWS, LONG_ROWS].map((path) => join(KEV_08B_DIR, path));
    await recordAllWhile(
      packages.map((packagePath) => ({ packagePath })),
      async () => {
        onMacOS('15.0');
        for (const name of EVERY_BUCKET) await decide(name);
        onMacOS('14.7');
        for (const name of BY_ROWS) await decide(name);
      },
    );
  });

  beforeEach(async () => {
    machine = enterMachine(await buildAddon());
    onMacOS('15.0');
  });

  it('loads each function on first need, on the GPU, and keeps at most six', async () => {
    const closes = vi.spyOn(CoreMLEngine.prototype, 'close');
    await using kev = await Kev.load(OPTIONS);
    expect([...machine.events('compile'), ...machine.events('load')]).toEqual([]);
    for (const name of EVERY_BUCKET) expectReference(await kev.decide(requestOf(name)), name);

    const loads = machine.events('load');
    expect(loads.map((load) => load.function)).toEqual([
      ...[32, 64, 128, 192, 256, 384].map(fused),
      undefined,
      undefined,
    ]);
    expect(loads.map((load) => load.units)).toEqual(loads.map(() => CPU_AND_GPU));
    expect(machine.events('compile')).toHaveLength(3);
    expect(closes).toHaveBeenCalledTimes(2);
    closes.mockRestore();
  });

  it('answers the command with the default units of the catalogue', async () => {
    const flags = ['--model-dir', KEV_08B_DIR, '--engine', 'coreml', '--request-json', '-'];
    const { stdout } = await runCli(flags, { input: requestOf('state-33'), env: { COREML_DOUBLE_FAULTS: '' } });
    expectReference(JSON.parse(stdout), 'state-33');
    expect(JSON.parse(stdout).served_by).toEqual({
      model: 'kev-0.8b-tiny',
      engine: 'coreml',
      units: 'cpu-gpu',
      passes: [fused(64)],
    });
  });

  it('uses the rows on macOS 14, and says so', async () => {
    onMacOS('14.7');
    const result = await decide('state-1');
    expectReference(result, 'state-1');
    expect(result.served_by.passes).toEqual(['L512_K16', 'L512_K16', 'L512_K16']);
    expect(result.notices).toEqual([expect.stringMatching(/needs macOS 15, and this is macOS 14\.7/)]);
    await expect(decide('state-1', { package: 'fused' })).rejects.toMatchObject({ code: 'engine_unavailable' });
  });

  it('warns wherever the Neural Engine may run, and obeys', async () => {
    const warning = expect.stringMatching(/wrong probabilities.*24 times slower/);
    expect((await decide('state-1', { units: 'cpu-ne' })).notices).toEqual([warning]);
    expect(machine.events('load')).toMatchObject([{ units: CPU_AND_NEURAL_ENGINE }]);
    expect((await decide('state-1', { units: 'all' })).notices).toEqual([warning]);
    expect((await decide('state-1', { units: 'cpu' })).notices).toEqual([]);
  });

  it('gives up the fused package after one failed load, and answers by rows', async () => {
    const notices = [];
    await using kev = await Kev.load({ ...OPTIONS, onNotice: (notice) => notices.push(notice) });
    inject('function-error');
    const names = [...BY_ROWS, ...BY_ROWS];
    const results = await Promise.all(names.map((name) => kev.decide(requestOf(name))));
    onMacOS('14.7');
    for (const [at, name] of names.entries()) {
      expectReference(results[at], name);
      expect(results[at].served_by.passes.toSorted()).toEqual((await decide(name)).served_by.passes.toSorted());
    }
    expect(notices).toEqual([expect.stringMatching(/slower pass of its own.*injected error/)]);
    expect(machine.events('load').filter((load) => load.function)).toHaveLength(1);
    expect(machine.events('compile')).toHaveLength(3);
  });

  it('fails only the requests whose load failed, and compiles again only once', async () => {
    await using kev = await Kev.load({ ...OPTIONS, package: 'fused' });
    inject('load-error');
    for (const name of EVERY_BUCKET.slice(0, 4)) {
      await expect(kev.decide(requestOf(name))).rejects.toMatchObject({
        code: 'load_failed',
        message: expect.stringContaining('--engine portable'),
      });
    }
    inject('');
    expectReference(await kev.decide(requestOf('state-1')), 'state-1');
    expect(machine.events('compile')).toHaveLength(2);
  });

  it('tries each package that will not compile once', async () => {
    await using kev = await Kev.load({ ...OPTIONS, onNotice: () => undefined });
    inject('compile-error');
    for (const name of EVERY_BUCKET.slice(0, 3)) {
      await expect(kev.decide(requestOf(name))).rejects.toMatchObject({ code: 'compile_failed' });
    }
    expect(machine.events('compile').map(({ path }) => path)).toEqual(
      [FUSED_PACKAGE, SHORT_ROWS].map((path) => join(KEV_08B_DIR, path)),
    );
  });

  it('refuses answers that are not finite', async () => {
    inject('nan');
    await expect(decide('state-1')).rejects.toMatchObject({ code: 'invalid_output' });
  });

  it("gives doctor a fused function's plan", async () => {
    expect(await planOperations({ modelDir: KEV_08B_DIR, units: 'cpu-gpu' })).toHaveLength(4);
    expect(machine.events('load')).toMatchObject([{ function: expect.stringMatching(/^fused_/) }]);
  });
});
