import { Kev } from 'kev-serve';
import { describe, test } from 'vitest';
import { KEV_08B_DIR } from '../support/kev-0.8b.js';
import { casesOf, expectReleased, flagsOf, MODELS } from './cases.js';
import { jsonFrom, PORTABLE, serve } from './command.js';

describe.each(Object.keys(MODELS))("%s gives the release's answers", (name) => {
  const model = MODELS[name]();
  const cases = casesOf(name);

  // Each set of options costs a process. So the library gets every case, and the command and the server share them
  // out, except on the model that is quickest to load.
  const share = (isPlain) => cases.filter(({ options }) => name === 'qwen3-twin' || isPlain === !options.temperature);

  test.each(share(true))('through the command: $name', async ({ request, options, result }) => {
    const args = ['--request-json', '-', ...PORTABLE, ...flagsOf({ ...model, ...options })];
    expectReleased(await jsonFrom(args, { input: JSON.stringify(request) }), result);
  });

  test('through the library', async () => {
    const kev = await Kev.load({ ...model, engine: 'portable', onNotice: () => undefined });
    try {
      for (const { request, options, result } of cases) expectReleased(await kev.decide(request, options), result);
    } finally {
      await kev.close();
    }
  });

  test('through the server', async () => {
    const servers = {};
    for (const { request, options, reply } of share(false)) {
      const flags = flagsOf({ ...model, ...options });
      servers[flags.join()] ??= await serve(flags);
      expectReleased(await (await servers[flags.join()]('POST', '/v1/systemone', request)).json(), reply);
    }
  });
});

test("Kev 0.8B's fast graph gives the release's answers too, in the release's window", async () => {
  await using kev = await Kev.load({ modelDir: KEV_08B_DIR, engine: 'portable', onNotice: () => undefined });
  for (const { request, options, result } of casesOf('kev-0.8b-tiny')) {
    const { served_by: _, ...released } = result;
    // The release rounded the rotary tables of fused passes to fp16.
    expectReleased(await kev.decide(request, { maxTokens: 1024, ...options }), released, 0.002);
  }
});
