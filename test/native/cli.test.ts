// The real command, from request to JSON, with the double in Core ML's place.
import { spawnSync } from 'node:child_process';
import { mkdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { ROOT, tinyModelDir } from '../support/fixtures.js';
import { largestDifference, probabilitiesOf, TINY_CASES } from '../support/vectors.js';
import { buildAddon, FLAVOUR_NAMES } from './support/builds.js';
import { newMachine } from './support/double.js';
import { recordTinyModel } from './support/portable-recordings.js';
import { pretendMacEnv } from './support/pretend-mac.js';
import { hubSnapshotOf } from './support/snapshot.js';
import { describeNative, run } from './support/tools.js';

const CLI = join(ROOT, 'dist/cli/main.js');
const FITTING = TINY_CASES.filter(({ questions, date_facts }) => !date_facts && questions.every(({ row }) => row));
const SINGLE = FITTING.find(({ name }) => name === 'choice-plain');
const SEVERAL = FITTING.reduce((most, each) => (each.questions.length > most.questions.length ? each : most));

const IN_OWN_MOUNTS = ['--map-root-user', '--mount'];
const canMount = spawnSync('unshare', [...IN_OWN_MOUNTS, 'mount', '-t', 'tmpfs', 'none', ROOT]).status === 0;

/** A load that happens to be slow names its phases. */
const withoutProgress = (stderr) => stderr.replace(/^kev-serve: [\w ,']+…\n/gm, '');

function expectAnswers({ status, stdout, stderr }, { questions } = SINGLE) {
  expect(status, stderr).toBe(0);
  const result = JSON.parse(stdout);
  for (const { id, keys, torch } of questions) {
    expect(largestDifference(probabilitiesOf(result.answers[id], keys), torch.row)).toBeLessThan(0.002);
  }
  return result;
}

function expectFailure({ status, stdout, stderr }, code, message) {
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  const lines = withoutProgress(stderr)
    .split('\n')
    .filter((line) => line && !line.includes('noise from the double'));
  expect(lines).toEqual([expect.stringContaining(`[${code}]`)]);
  expect(lines[0]).toMatch(message);
}

describeNative('kev-serve on Core ML', () => {
  let modelDir: string;
  let machine: ReturnType<typeof newMachine>;

  function decide({ vector = SINGLE, dir = modelDir, flags = ['--engine', 'coreml'], env = {}, wrapper = [] } = {}) {
    const [command, ...args] = [...wrapper, process.execPath, CLI, '--request-json', '-', '--model-dir', dir, ...flags];
    return run(command, args, { input: vector.request_text, env: { ...process.env, ...machine.env, ...env } });
  }

  beforeAll(async () => {
    await Promise.all([recordTinyModel(), buildAddon()]);
    modelDir = tinyModelDir();
  });

  beforeEach(async () => {
    machine = newMachine(await buildAddon());
  });

  it.each(FLAVOUR_NAMES)('answers from a Hub snapshot, with only JSON on stdout (%s)', async (flavour) => {
    machine = newMachine(await buildAddon(flavour));
    const outcome = await decide({ vector: SEVERAL, dir: hubSnapshotOf(modelDir) });
    expect(expectAnswers(outcome, SEVERAL).served_by).toMatchObject({ engine: 'coreml', units: 'all' });
    expect(withoutProgress(outcome.stderr)).toMatch(/^(.* noise from the double: \w+\n)+$/);
    expect(outcome.stderr).toMatch(/E5RT noise.*buffered noise/s);
  });

  it('hands each of the units to Core ML, from one compiled copy', async () => {
    const values = { all: 2, cpu: 0, 'cpu-gpu': 1, 'cpu-ne': 3 };
    for (const units of Object.keys(values)) {
      expect(expectAnswers(await decide({ flags: ['--engine', 'coreml', '--units', units] })).served_by.units).toBe(
        units,
      );
    }
    expect(machine.events('load').map(({ units }) => units)).toEqual(Object.values(values));
    expect(machine.events('compile')).toHaveLength(1);
  });

  it('refuses NaN, naming the units and the OS', async () => {
    const outcome = await decide({
      flags: ['--engine', 'coreml', '--units', 'cpu-gpu'],
      env: { COREML_DOUBLE_FAULTS: 'nan' },
    });
    expectFailure(outcome, 'invalid_output', /macOS 14\.5.*cpu-gpu/);
  });

  it('compiles once for two processes that start together', async () => {
    const env = { COREML_DOUBLE_FAULTS: 'compile-hold' };
    const both = [decide({ env }), decide({ env })];
    await machine.held();
    machine.release();
    for (const outcome of await Promise.all(both)) expectAnswers(outcome);
    expect(machine.events('compile')).toHaveLength(1);
    expect(machine.compiledEntries()).toHaveLength(1);
  });

  it('recovers from a kill halfway, and clears what that left', async () => {
    const dir = hubSnapshotOf(modelDir);
    const doomed = decide({ dir, env: { COREML_DOUBLE_FAULTS: 'compile-hold' } });
    await machine.held();
    doomed.child.kill('SIGKILL');
    await doomed;
    expect(machine.compiledEntries()).toEqual([expect.stringContaining('.work-'), expect.stringMatching(/\.lock$/)]);

    expectAnswers(await decide({ dir }));
    expect(machine.compiledEntries()).toEqual([expect.stringMatching(/-23F79$/)]);
  });

  it('repairs a damaged entry before Core ML sees it', async () => {
    expectAnswers(await decide());
    truncateSync(join(machine.compiledEntries()[0], 'model.mlmodelc/weights/weight.bin'), 1000);
    expectAnswers(await decide());
    expect([machine.events('compile').length, machine.events('load').length]).toEqual([2, 2]);
    expect(machine.compiledEntries()).toHaveLength(1);
  });

  it.skipIf(!canMount)(
    'reports a cache disk that is really full, leaves nothing on it, and works once it has room',
    async () => {
      mkdirSync(machine.cache);
      const onDiskOf = (size) => {
        const script = `mount -t tmpfs -o size=${size} none "$KEV_CACHE_DIR" && "$@"; status=$?
        ls -A "$KEV_CACHE_DIR/coreml/v1" | grep -v -- -23F79$ >&2; exit $status`;
        return { dir: hubSnapshotOf(modelDir), wrapper: ['unshare', ...IN_OWN_MOUNTS, 'sh', '-c', script, 'sh'] };
      };
      // The weights take 10 MB: staging fills the first disk, and moving the compiled model fills the second.
      for (const size of ['4m', '14m']) expectFailure(await decide(onDiskOf(size)), 'disk_full', /KEV_CACHE_DIR/);
      expectAnswers(await decide(onDiskOf('32m')));
      expect(machine.temporaryFiles()).toEqual([]);
    },
  );

  it('reports a disk that fills under the compiler', async () => {
    expectFailure(await decide({ env: { COREML_DOUBLE_FAULTS: 'compile-disk-full' } }), 'disk_full', /free twice/);
  });

  it('chooses Core ML by itself on a Mac', async () => {
    const outcome = await decide({ flags: [], env: await pretendMacEnv() });
    expect(expectAnswers(outcome).served_by.engine).toBe('coreml');
  });

  it('offers the portable engine on a Mac where Core ML cannot load, and a model that is not bundled does not fall back', async () => {
    const mac = await pretendMacEnv();
    const failing = await decide({ flags: [], env: { ...mac, COREML_DOUBLE_FAULTS: 'load-exception' } });
    expectFailure(failing, 'load_failed', /injected exception.*--engine portable/);
    const bare = await decide({ flags: [], env: { ...mac, KEV_COREML_ADDON: '', FAKE_MAC_WITHOUT_TOOLS: '1' } });
    expectFailure(bare, 'engine_unavailable', /xcode-select --install.*--engine portable/);
  });
});
