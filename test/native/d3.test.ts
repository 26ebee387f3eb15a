// d3's twin through the addon. The double replays the portable engine's outputs for exactly the same bytes.
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { Kev, predict } from '../../dist/index.js';
import { planOperations } from '../../dist/jobs/doctor/coreml-system.js';
import { BUCKETS, D3_DIR, EDGES, expectReference, requestOf } from '../support/d3.js';
import { buildAddon } from './support/builds.js';
import { enterMachine, inject } from './support/double.js';
import { recordAllWhile } from './support/portable-recordings.js';
import { describeNative } from './support/tools.js';

const OPTIONS = { modelDir: D3_DIR, engine: 'coreml', overflow: 'truncate' };
const ROWS = [...EDGES, [1537, 'd3_E1536']];
const CPU_AND_GPU = 1;

describeNative('d3 on Core ML, replayed by the double', () => {
  let machine: ReturnType<typeof enterMachine>;

  beforeAll(async () => {
    enterMachine(await buildAddon());
    const packages = BUCKETS.map((tokens) => ({ packagePath: join(D3_DIR, `d3_E${tokens}.mlpackage`) }));
    await recordAllWhile(packages, async () => {
      await using kev = await Kev.load(OPTIONS);
      for (const [tokens] of ROWS) await kev.decide(requestOf(`row-${tokens}`));
    });
  });

  beforeEach(async () => {
    machine = enterMachine(await buildAddon());
  });

  it("matches on each side of every bucket's edge, and loads each on first need, on the GPU", async () => {
    await using kev = await Kev.load(OPTIONS);
    const used = new Set();
    for (const [tokens, pass] of ROWS) {
      expect(machine.events('load')).toHaveLength(used.size);
      const result = await kev.decide(requestOf(`row-${tokens}`));
      expectReference(result, `row-${tokens}`);
      expect(result.served_by).toEqual({ model: 'd3-tiny', engine: 'coreml', units: 'cpu-gpu', passes: [pass] });
      used.add(pass);
    }
    expect(machine.events('load').map(({ units }) => units)).toEqual(BUCKETS.map(() => CPU_AND_GPU));
  });

  it('says that the Neural Engine is of no use', async () => {
    const notices = [];
    const onNotice = (notice) => notices.push(notice);
    await predict(D3_DIR, requestOf('row-256'), { engine: 'coreml', units: 'cpu-ne', onNotice });
    expect(notices).toEqual([expect.stringMatching(/Neural Engine.*leave --units out/)]);
  });

  it.each([256, 640])('refuses a final state that is not finite, at %i tokens', async (tokens) => {
    inject('nan');
    await expect(predict(D3_DIR, requestOf(`row-${tokens}`), { engine: 'coreml' })).rejects.toMatchObject({
      code: 'invalid_output',
    });
  });

  it("gives doctor the smallest bucket's plan", async () => {
    expect(await planOperations({ modelDir: D3_DIR, units: 'cpu-gpu' })).toHaveLength(4);
  });
});
