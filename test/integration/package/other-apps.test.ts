// kev-serve as a dependency of other people's apps. The examples and recipes are taken from the manual.
import { chmodSync, cpSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { mustRun } from '../../native/support/tools.js';
import { runNode } from '../../support/cli.js';
import { scratchDir, twinModelDir } from '../../support/fixtures.js';
import { freePort } from '../../support/http.js';
import { filesOf, REPO, startHub } from '../../support/mock-hub.js';
import { blockOf, listening, REQUEST, teamFrom } from './guest-support.js';
import { newShell, packedTarball, write } from './support.js';

const SLOW = 900_000;
const EXAMPLE = blockOf('docs/library.md', "import { Kev } from 'kev-serve';");
const shell = newShell();
let tarball: string;

beforeAll(async () => {
  tarball = await packedTarball();
}, SLOW);

function appWith(packages) {
  const app = scratchDir();
  beforeAll(async () => {
    write(join(app, 'package.json'), '{}');
    await shell(`npm install --ignore-scripts --no-audit --no-fund "${tarball}" ${packages}`, app);
  }, SLOW);
  return app;
}

describe('beside transformers.js 3', () => {
  const app = appWith('@huggingface/transformers@3.8.1');
  const OWN = '1.21.0 gives -2';

  /** Returns only when the app and all of its children have ended, since they share its stderr. */
  function run(...steps) {
    cpSync(join(import.meta.dirname, 'beside-onnxruntime.mjs'), join(app, 'main.mjs'));
    write(join(app, 'request.json'), REQUEST);
    return runNode([join(app, 'main.mjs'), ...steps], { cwd: app, env: { TWIN: twinModelDir('qwen2-e8') } });
  }

  test.each([
    ['own starter twin own', [OWN, 'billing', 'choice', OWN]],
    ['starter twin own starter', ['billing', 'choice', OWN, 'billing']],
  ])('both work in the order %s, and the app ends by itself', async (steps, lines) => {
    expect(await run(...steps.split(' '))).toMatchObject({ status: 0, stdout: `${lines.join('\n')}\n` });
  });

  test('an app that is killed leaves no process behind', async () => {
    expect(await run('starter', 'die')).toMatchObject({ status: null, stdout: 'billing\n' });
  });
});

describe('in a web app', () => {
  const app = appWith('esbuild@0.28.2 vite@8.4.6 next@16.5.3 react@19.3.1 react-dom@19.3.1');

  describe("the README's example", () => {
    const esbuild = (format, external) => [
      `node_modules/.bin/esbuild example.${format}.js --bundle --platform=node --format=${format} ${external}`,
      `--outfile=out/bundle.${format === 'esm' ? 'mjs' : 'cjs'}`,
    ];
    const vite = (ssr) => [
      `echo 'export default ${JSON.stringify({ ssr })}' > vite.config.mjs &&`,
      'node_modules/.bin/vite build --ssr example.esm.js --outDir out',
    ];
    const BUNDLERS = [
      ['esbuild, ESM', 'bundle.mjs', esbuild('esm', ''), esbuild('esm', '--external:kev-serve')],
      ['esbuild, CJS', 'bundle.cjs', esbuild('cjs', ''), esbuild('cjs', '--external:kev-serve')],
      ['Vite', 'example.esm.mjs', vite({ noExternal: true }), vite({ noExternal: true, external: ['kev-serve'] })],
    ];

    beforeAll(() => {
      write(join(app, 'example.esm.js'), EXAMPLE);
      // CommonJS has no top-level await.
      write(join(app, 'example.cjs.js'), `${EXAMPLE.replace('\n', '\n(async () => {')}})();`);
    });

    test.each(BUNDLERS)('under %s says to mark kev-serve external, and then answers', async (_, file, ...builds) => {
      const results = [];
      for (const build of builds) {
        await shell(build.join(' '), app);
        results.push(await runNode([join('out', file)], { cwd: app }));
      }
      expect(results).toMatchObject([
        { status: 1, stderr: expect.stringMatching(/KevError.*: kev-serve cannot run .* mark kev-serve as external/) },
        { status: 0, stdout: 'billing\n' },
      ]);
    });
  });

  describe('with no passwd entry', () => {
    const readOnly = scratchDir();
    const preload = ['--import', join(import.meta.dirname, 'no-passwd.mjs')];
    const command = [...preload, 'node_modules/.bin/kev-serve'];
    const ask = [...command, '--request-json', 'node_modules/kev-serve/examples/ticket.json'];
    const node = (args, env) => mustRun(process.execPath, args, { cwd: app, env });

    beforeAll(() => {
      for (const folder of [app, dirname(app)]) chmodSync(folder, 0o755);
      chmodSync(readOnly, 0o555);
    });

    test.each([
      ['no home', {}],
      ['a read-only home', { HOME: readOnly }],
      ['a read-only cache', { KEV_CACHE_DIR: readOnly }],
    ])('and %s, the starter answers through the command, the library and the server', async (_, env) => {
      expect(JSON.parse(await node(ask, env)).answers.team.choice).toBe('billing');
      expect(await node([...preload, '--input-type=module', '-e', EXAMPLE], env)).toBe('billing\n');
      const { url } = await listening([...command, 'serve', '--port', '0'], { cwd: app, env });
      expect(await teamFrom(`${url}/v1/systemone`)).toBe('billing');
    });

    test.each([{}, { HOME: '' }])('and the environment %o, what needs the cache says what to set', async (env) => {
      const message = /cache_unwritable.* folder \/\.cache\/kev-serve.*set KEV_CACHE_DIR/;
      await expect(node([...ask, '--precision', 'int8'], env)).rejects.toThrow(message);
    });

    test('and no home, models and doctor work, and pull says what to set', async () => {
      expect(await node([...command, 'models'], {})).toContain('Hub cache: /.cache/huggingface/hub');
      const KEV_CACHE_DIR = scratchDir();
      chmodSync(KEV_CACHE_DIR, 0o777);
      const report = await node([...command, 'doctor', '--engine', 'portable', '--json'], { KEV_CACHE_DIR });
      expect(JSON.parse(report).ok).toBe(true);
      const { url } = await startHub(filesOf(twinModelDir('qwen2-e8')));
      await expect(node([...command, 'pull', REPO], { HF_ENDPOINT: url })).rejects.toThrow(/cache_unwritable.*HF_/);
    });
  });

  describe('the Next.js recipe', { timeout: SLOW }, () => {
    const NEXT = 'node_modules/next/dist/bin/next';
    const env = { ...process.env, NODE_ENV: 'production', NEXT_TELEMETRY_DISABLED: '1' };

    function build(config) {
      write(join(app, 'next.config.mjs'), blockOf('docs/install.md', config));
      write(join(app, 'app/decide/route.js'), blockOf('docs/install.md', '// app/decide/route.js'));
      return mustRun(process.execPath, [NEXT, 'build'], { cwd: app, env });
    }

    test('answers from a default build', async () => {
      await build('// next.config.mjs');
      const { url } = await listening([NEXT, 'start', '--hostname', '127.0.0.1', '--port', '0'], { cwd: app, env });
      expect(await teamFrom(`${url}/decide`)).toBe('billing');
    });

    test('answers from a standalone build that is moved away, with the starter and with a Kev twin', async () => {
      await build('// next.config.mjs, standalone');
      const cwd = join(scratchDir(), 'standalone');
      renameSync(join(app, '.next/standalone'), cwd);
      const { url } = await listening(['server.js'], {
        cwd,
        // The standalone server takes port 0 for its default port.
        env: { ...env, HOSTNAME: '127.0.0.1', PORT: String(await freePort()) },
      });
      expect(await teamFrom(`${url}/decide`)).toBe('billing');

      // These reach the imports that the starter's English request does not.
      const script = `
        import { predict } from 'kev-serve';
        const request = ${REQUEST};
        const state = 'Sie haben unsere Karte zweimal belastet. Bitte erstatten Sie uns die zweite Zahlung so bald wie möglich.';
        console.log((await predict(process.argv[1], request)).served_by.graph);
        console.log(JSON.stringify((await predict(undefined, { ...request, state })).warnings));`;
      const args = ['--input-type=module', '-e', script, twinModelDir('qwen2-e8')];
      expect(await mustRun(process.execPath, args, { cwd })).toMatch(/^fast\n.*English/);
    });
  });
});
