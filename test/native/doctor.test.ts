// `kev-serve doctor`, with the double in Core ML's place.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { CLI } from '../support/cli.js';
import { scratchDir } from '../support/fixtures.js';
import { buildAddon } from './support/builds.js';
import { newMachine } from './support/double.js';
import { driftingModels } from './support/drifting-model.js';
import { pretendMacEnv } from './support/pretend-mac.js';
import { describeNative, run } from './support/tools.js';

const ONLY_ALL = ['--engine', 'coreml', '--units', 'all'];

describeNative('doctor on Core ML', () => {
  let [slightlyOff, drifting] = ['', ''];
  let machine: ReturnType<typeof newMachine>;

  const kevServe = (args, env = {}) =>
    run(process.execPath, [CLI, ...args], { env: { ...process.env, ...machine.env, ...env } });
  const doctor = (modelDir, flags, env = {}) => kevServe(['doctor', '--model-dir', modelDir, ...flags], env);

  async function reportOf(modelDir, flags, env = {}) {
    const { status, stdout } = await doctor(modelDir, ['--json', ...flags], env);
    return { status, ...JSON.parse(stdout) };
  }

  beforeAll(async () => {
    [[slightlyOff, drifting]] = await Promise.all([driftingModels([0.019, 0.021]), buildAddon()]);
  });

  beforeEach(async () => {
    machine = newMachine(await buildAddon());
  });

  it('passes a drift just under 0.02 on every unit, and reports the machine', async () => {
    const report = await reportOf(slightlyOff, []);
    const operations = { cpu: 1, gpu: 1, 'neural-engine': 1 };
    const passed = { engine: 'coreml', status: 'passed', max_error: expect.closeTo(0.019, 5), operations };
    expect(report).toMatchObject({
      ...{ status: 0, ok: true, problems: [], reference: { source: 'portable' } },
      coreml: { addon: machine.env.KEV_COREML_ADDON, os: expect.stringMatching(/^macOS \d/) },
      checks: [
        ...['all', 'cpu', 'cpu-gpu', 'cpu-ne'].map((units) => ({ ...passed, units })),
        { engine: 'portable', status: 'passed' },
      ],
    });
    expect(report.coreml.devices).toContainEqual({ kind: 'neural-engine', cores: 16 });
    // Each unit has one cold load, and the user's cache is not used for it.
    expect(machine.events('compile')).toHaveLength(4);
    expect(new Set(machine.events('load').map(({ units }) => units)).size).toBe(4);
    expect(machine.compiledEntries()).toEqual([]);
  });

  it('always loads from one path, also when two doctors run together', async () => {
    const env = { TMPDIR: scratchDir() };
    const reports = await Promise.all([1, 2].map(() => reportOf(slightlyOff, ONLY_ALL, env)));
    expect(reports.map(({ ok }) => ok)).toEqual([true, true]);
    expect(machine.events('compile')).toHaveLength(2);
    expect(new Set(machine.events('load').map(({ path }) => path)).size).toBe(1);
  });

  it('fails on the default or named units, and only warns of the others', async () => {
    const env = { COREML_DOUBLE_FAULTS: 'neural-engine-error' };
    const { status, stdout } = await doctor(slightlyOff, ['--engine', 'coreml'], env);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^coreml +cpu-ne +failed$/m);
    expect(stdout).toMatch(
      /^Warning: \[load_failed\] .*cpu-ne.*try --units cpu.*\nOK: on the units that this model uses/m,
    );
    expect(await reportOf(slightlyOff, ['--units', 'cpu-ne'], env)).toMatchObject({ status: 1, warnings: [] });

    expect(await reportOf(drifting, ['--engine', 'coreml'])).toMatchObject({
      status: 1,
      problems: [expect.stringContaining('(units all) is 0.0210')],
      warnings: ['cpu', 'cpu-gpu', 'cpu-ne'].map((units) => expect.stringContaining(`(units ${units}) is 0.0210`)),
    });
  });

  it('fails a drift just over 0.02 in one row', async () => {
    const { status, stdout } = await doctor(drifting, ONLY_ALL);
    expect(status).toBe(1);
    expect(stdout).toMatch(/^coreml +all +drifted +0\.021000 .* 1 on cpu, 1 on neural-engine, 1 on gpu$/m);
    expect(stdout).toMatch(/^Problem: coreml \(units all\) is 0.0210 from the reference, over 0.02.*\nFAILED\n$/m);
    expect(stdout).not.toContain('noise');
  });

  it('skips hardware that is missing, and passes without a plan', async () => {
    const report = await reportOf(slightlyOff, ['--engine', 'coreml'], { COREML_DOUBLE_FAULTS: 'cpu-only plan-error' });
    expect(report.checks.map(({ status }) => status)).toEqual(['passed', 'passed', 'skipped', 'skipped']);
    expect([report.status, report.checks[0].operations]).toEqual([0, undefined]);
    expect(report.checks[0].notices).toEqual([expect.stringContaining('injected')]);
  });

  it('fails outputs that are not numbers', async () => {
    expect(await reportOf(slightlyOff, ONLY_ALL, { COREML_DOUBLE_FAULTS: 'nan' })).toMatchObject({
      status: 1,
      checks: [{ status: 'failed', error: { code: 'invalid_output' } }],
    });
  });

  it('survives a crash in Core ML, and goes on to the next engine', async () => {
    // The double aborts when it has no home.
    expect(await reportOf(slightlyOff, ['--units', 'cpu'], { COREML_DOUBLE_HOME: undefined })).toMatchObject({
      status: 1,
      checks: [
        { status: 'failed', error: { code: 'host_crashed', message: expect.stringMatching(/SIGABRT.*is not set/) } },
        { engine: 'portable', status: 'passed' },
      ],
    });
  });

  it('removes its temporary cache when it is interrupted', async () => {
    const TMPDIR = scratchDir();
    const running = doctor(slightlyOff, ONLY_ALL, { COREML_DOUBLE_FAULTS: 'load-hold', TMPDIR });
    await machine.held();
    const ours = () => readdirSync(TMPDIR).filter((name) => name.startsWith('kev-serve'));
    expect(ours()).toHaveLength(1);
    running.child.kill('SIGINT');
    expect(await running).toMatchObject({ status: 130, stdout: '' });
    expect(ours()).toEqual([]);
  });

  it('builds the addon once on a Mac that has none, and cache clears it with the compiled model', async () => {
    const mac = { ...(await pretendMacEnv()), KEV_COREML_ADDON: undefined };
    const report = await reportOf(slightlyOff, ONLY_ALL, mac);
    expect(report).toMatchObject({ status: 0, coreml: { addon: expect.stringContaining(join('cache', 'addon')) } });

    const input = '{"state":"Hello","questions":{"q":{"type":"noul"}}}';
    const env = { ...process.env, ...machine.env, ...mac };
    await run(process.execPath, [CLI, '--request-json', '-', '--model-dir', slightlyOff], { input, env });
    const { kinds } = JSON.parse((await kevServe(['cache', 'clear', '--json'])).stdout);
    expect(kinds.filter(({ count }) => count > 0)).toMatchObject([{ kind: 'compiled' }, { kind: 'addon' }]);
    expect([machine.compiledEntries(), readdirSync(join(machine.cache, 'addon/v1'))]).toEqual([[], []]);
  });
});
