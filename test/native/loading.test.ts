// From a package to a loaded model: staging, the compiled cache and what goes wrong on the way.
import { readFileSync, realpathSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, it, vi } from 'vitest';
import { openCoreMLEngine } from '../../dist/backends/coreml-loading.js';
import { openAddon } from '../../dist/engine/coreml/addon-loader.js';
import { ROOT, scratchDir } from '../support/fixtures.js';
import { TOY_DESCRIPTION, toyInputs, toyOutputs } from './scenarios/toy-model.mjs';
import { buildAddon } from './support/builds.js';
import { enterMachine, inject, toyPackage } from './support/double.js';
import { hubSnapshotOf } from './support/snapshot.js';
import { describeNative, run } from './support/tools.js';

const WEIGHTS = 'Data/com.apple.CoreML/weights/weight.bin';

/** Loads, predicts and closes. Returns what was reported on the way. */
async function useOnce(packagePath, options = {}) {
  const [phases, notices] = [[], []];
  const onPhase = (phase) => phases.push(phase);
  const onNotice = (notice) => notices.push(notice);
  const engine = await openCoreMLEngine({ packagePath, units: 'all', onPhase, onNotice, ...options });
  expect((await engine.run(toyInputs(1))).grid).toEqual(toyOutputs(1).grid);
  await engine.close();
  return { phases, notices, units: engine.units };
}

describeNative('loading a package on Core ML', () => {
  let machine: ReturnType<typeof enterMachine>;
  const paths = (kind) => machine.events(kind).map(({ path }) => path);

  beforeEach(async () => {
    machine = enterMachine(await buildAddon());
  }, 300_000);

  it('compiles a regular package in place and once, and always loads from one path in the cache', async () => {
    const path = toyPackage();
    expect((await useOnce(path)).phases).toEqual(['compiling', 'loading']);
    expect((await useOnce(path)).phases).toEqual(['loading']);
    expect((await useOnce(hubSnapshotOf(path, 'copy.mlpackage'))).phases).toEqual(['loading']);

    expect(paths('compile')).toEqual([path]);
    expect(paths('load')).toEqual(Array(3).fill(join(machine.compiledEntries()[0], 'model.mlmodelc')));
    expect(machine.temporaryFiles()).toEqual([]);
  });

  /** Another process, which has reached this step and stays in it. */
  async function heldIn(step, packagePath, prelude = '') {
    const script = `
      import { openCoreMLEngine } from './dist/backends/coreml-loading.js';
      import { toyInputs } from './test/native/scenarios/toy-model.mjs';
      ${prelude}
      await (await openCoreMLEngine({ packagePath: process.argv[1], units: 'all' })).run(toyInputs(1));`;
    const env = { ...process.env, COREML_DOUBLE_FAULTS: `quiet ${step}-hold` };
    const doomed = run(process.execPath, ['--input-type=module', '-e', script, packagePath], { env, cwd: ROOT });
    await machine.held();
    return { doomed };
  }

  it.each([
    ['load', 'SIGINT'],
    ['load', 'SIGHUP'],
    ['predict', 'SIGTERM'],
  ])('takes no stop in its first %s for a crash, and still ends by the %s', async (step, signal) => {
    const packagePath = toyPackage();
    const { doomed } = await heldIn(step, packagePath);
    doomed.child.kill(signal);
    await doomed;
    expect(doomed.child.signalCode).toBe(signal);
    expect((await useOnce(packagePath, { hasFallback: true })).notices).toEqual([]);
  });

  it('leaves a signal to a program that listens for it', async () => {
    const packagePath = toyPackage();
    const prelude = "process.once('SIGINT', () => setTimeout(() => process.kill(process.pid, 'SIGUSR2'), 50));";
    const { doomed } = await heldIn('load', packagePath, prelude);
    doomed.child.kill('SIGINT');
    await doomed;
    expect(doomed.child.signalCode).toBe('SIGUSR2');
  });

  it.each(['load', 'predict'])(
    'remembers a process that died in its first %s, until one gets through',
    async (step) => {
      const packagePath = toyPackage();
      const { doomed } = await heldIn(step, packagePath);
      expect((await useOnce(packagePath, { hasFallback: true })).notices).toEqual([]);
      doomed.child.kill('SIGKILL');
      await doomed;

      const message = expect.stringMatching(/^an earlier run ended while Core ML .* units all\) was starting toy/);
      await expect(useOnce(packagePath, { hasFallback: true })).rejects.toMatchObject({
        code: 'engine_unavailable',
        message,
      });
      expect((await useOnce(packagePath, { units: 'cpu' })).notices).toEqual([]);
      expect((await useOnce(packagePath)).notices).toEqual([message]);
      expect((await useOnce(packagePath, { hasFallback: true })).notices).toEqual([]);
    },
  );

  it('stages a Hub snapshot, which the double cannot load as it is', async () => {
    const snapshot = hubSnapshotOf(toyPackage(), 'toy.mlpackage');
    const addon = openAddon(process.env.KEV_COREML_ADDON);
    await expect(addon.load(await addon.compile(snapshot), 'all')).rejects.toThrow(/Could not open .*weight\.bin/);

    expect((await useOnce(snapshot)).phases).toEqual(['staging', 'compiling', 'loading']);
    expect(machine.compiledEntries()).toHaveLength(1);
    expect(statSync(join(snapshot, WEIGHTS)).nlink).toBe(1);
  });

  it('compiles first, since the double does not load a package', async () => {
    const addon = openAddon(process.env.KEV_COREML_ADDON);
    await expect(addon.load(toyPackage(), 'all')).rejects.toThrow(/Compile the model with Xcode/);
  });

  it('stages a package that is itself a link', async () => {
    const link = join(scratchDir(), 'link.mlpackage');
    symlinkSync(toyPackage(), link);
    expect((await useOnce(link)).phases).toContain('staging');
  });

  it('names a dangling link', async () => {
    const snapshot = hubSnapshotOf(toyPackage(), 'toy.mlpackage');
    rmSync(realpathSync(join(snapshot, WEIGHTS)));
    const message = expect.stringContaining(join(snapshot, WEIGHTS));
    await expect(useOnce(snapshot)).rejects.toMatchObject({ code: 'dangling_link', message });
  });

  it('compiles again after an OS update, and drops the outdated copy', async () => {
    const path = toyPackage();
    await useOnce(path);
    vi.stubEnv('COREML_DOUBLE_OS', 'Versión 15.1 (Compilación 24B83)');
    expect((await useOnce(path)).phases).toContain('compiling');
    expect(machine.compiledEntries()).toEqual([expect.stringMatching(/-24B83$/)]);
  });

  it('compiles once for loads that start together', async () => {
    const path = toyPackage();
    inject('compile-slow');
    await Promise.all([1, 2, 3, 4, 5].map(() => useOnce(path)));
    expect(paths('compile')).toHaveLength(1);
  });

  it('compiles again when a copy that looks intact does not load', async () => {
    const path = toyPackage();
    await useOnce(path);
    // Rot that leaves the seal true, which only loading can find.
    const [entry] = machine.compiledEntries();
    const stamp = join(entry, 'model.mlmodelc/coremldata.bin');
    writeFileSync(stamp, Buffer.alloc(statSync(stamp).size));
    utimesSync(stamp, 1, 1);
    const seal = JSON.parse(readFileSync(join(entry, 'entry.json'), 'utf8'));
    seal.files['model.mlmodelc/coremldata.bin'].mtimeMs = 1000;
    writeFileSync(join(entry, 'entry.json'), JSON.stringify(seal));

    expect(await useOnce(path)).toMatchObject({
      phases: ['loading', 'compiling', 'loading'],
      notices: [expect.stringContaining('compiled again')],
    });
    expect((await useOnce(path)).phases).toEqual(['loading']);
  });

  it('gives up after one fresh compile, naming the OS, the units and others to try', async () => {
    const path = toyPackage();
    inject('load-error');
    const failure = {
      code: 'load_failed',
      message: expect.stringMatching(
        /^Core ML could not load the model \(macOS 14\.5, build 23F79, units cpu-ne\): .*; try --units cpu$/,
      ),
    };
    await expect(useOnce(path, { units: 'cpu-ne' })).rejects.toMatchObject(failure);
    expect(paths('compile')).toHaveLength(1);
    await expect(useOnce(path, { units: 'cpu-ne' })).rejects.toMatchObject(failure);
    expect(paths('compile')).toHaveLength(2);
  });

  it('reports a disk that fills under Core ML, and does not answer that by compiling again', async () => {
    const path = toyPackage();
    inject('compile-disk-full');
    await expect(useOnce(path)).rejects.toMatchObject({ code: 'disk_full' });
    expect(machine.compiledEntries()).toEqual([]);

    inject('');
    await useOnce(path);
    inject('load-disk-full');
    await expect(useOnce(path)).rejects.toMatchObject({ code: 'disk_full' });
    expect(paths('compile')).toHaveLength(2);
  });

  it('rejects an abort at once, and keeps the compile that could not be stopped', async () => {
    const path = toyPackage();
    const controller = new AbortController();
    inject('compile-hold');
    const loading = useOnce(path, { signal: controller.signal });
    await machine.held();
    controller.abort();
    await expect(loading).rejects.toMatchObject({ code: 'aborted' });

    machine.release();
    expect((await useOnce(path)).phases).toEqual(['loading']);
    expect(paths('load')).toHaveLength(1);
  });

  it('refuses a plan once the cache has been cleared, where Core ML would abort', async () => {
    const engine = await openCoreMLEngine({ packagePath: toyPackage(), units: 'cpu' });
    await engine.computePlan();
    expect(machine.events('plan')).toEqual([{ event: 'plan', path: paths('load')[0], units: 0 }]);
    rmSync(dirname(paths('load')[0]), { recursive: true });
    await expect(engine.computePlan()).rejects.toMatchObject({ code: 'load_failed' });
    await engine.close();
  });

  it.each(['cpu-gpu', 'cpu-ne'])('says so when %s names hardware that the Mac lacks', async (units) => {
    inject('cpu-only');
    const notices = [expect.stringContaining(`units ${units} run on the CPU`)];
    expect(await useOnce(toyPackage(), { units })).toMatchObject({ units: 'cpu', notices });
  });

  it.each([
    ['26.3.1 (Build 25D2128)', 0],
    ['26.4 (Build 25E246)', 1],
    ['26.5.1 (Build 25F80)', 1],
    ['26.6 (Build 25G70)', 0],
  ])('on macOS %s gives %i notices of the BNNS crash', async (version, count) => {
    vi.stubEnv('COREML_DOUBLE_OS', `Version ${version}`);
    const notice = expect.stringContaining(version.replace(' (Build', ', build').slice(0, -1));
    expect((await useOnce(toyPackage())).notices).toEqual(Array(count).fill(notice));
  });

  it.each([
    ['16.0 (Build 25E246)', ['this is macOS 26, build 25E246']],
    ['10.16 (Build 25F80)', ['this is macOS 26, build 25F80']],
    ['16.0 (Build 25G70)', []],
  ])('knows macOS 26 by its build when an older SDK is told %s', async (version, notices) => {
    vi.stubEnv('COREML_DOUBLE_OS', `Version ${version}`);
    expect((await useOnce(toyPackage())).notices).toEqual(notices.map((notice) => expect.stringContaining(notice)));
  });

  it.each(['image', 'int8', 'float64'])('refuses a model with an input of type %s', async (dtype) => {
    const description = { ...TOY_DESCRIPTION, inputs: [{ name: 'odd', dtype, shape: [1] }] };
    const failure = { code: 'model_unsupported', message: expect.stringContaining('"odd"') };
    await expect(useOnce(toyPackage({ description }))).rejects.toMatchObject(failure);
  });
});
