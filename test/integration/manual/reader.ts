import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'vitest';
import { CLI } from '../../support/cli.js';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { freePort, send, until } from '../../support/http.js';

const PORTS = /\b(8008|8009)\b/g;
/** By itself, curl takes an error's status for success. */
const STRICT_CURL = `curl() { command curl --fail-with-body --silent --show-error --noproxy '*' "$@"; }`;
/** `label` waits for a person, so the sample's own labels stand in. The browser tests run the command itself. */
const [LABEL, AS_TEACH] = [/kev-serve label (.*)/, 'kev-serve teach $1 --label team --out inbox.taught.json'];

function newProject() {
  const folder = scratchDir();
  const bin = join(folder, 'node_modules/.bin');
  mkdirSync(bin, { recursive: true });
  symlinkSync(ROOT, join(folder, 'node_modules/kev-serve'));
  writeFileSync(join(bin, 'kev-serve'), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  writeFileSync(join(folder, 'package.json'), '{}');
  cpSync(join(ROOT, 'examples'), join(folder, 'examples'), {
    recursive: true,
    filter: (path) => !/electron$/.test(path),
  });
  const env = {
    PATH: `${bin}${delimiter}${process.env.PATH}`,
    HOME: folder,
    KEV_CACHE_DIR: join(folder, 'cache'),
    HF_HUB_OFFLINE: '1',
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  return { folder, env };
}

/** Someone who follows one page from the top, in a new project. Their servers listen on free ports. */
export async function newReader() {
  const { folder, env } = newProject();
  const ports = { 8008: await freePort(), 8009: await freePort() };
  const started = [];

  function start(script) {
    const args = ['-eo', 'pipefail', '-c', `${STRICT_CURL}\n${script.replace(PORTS, (port) => ports[port])}`];
    const child = spawn('bash', args, { cwd: folder, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const [stdout, stderr] = [child.stdout, child.stderr].map(async (stream) => Buffer.concat(await stream.toArray()));
    const ended = once(child, 'close').then(async ([status]) => ({
      status,
      stdout: String(await stdout),
      stderr: String(await stderr),
    }));
    started.push({ child, ended });
    return { child, ended };
  }

  async function shell(script) {
    const { status, stdout, stderr } = await start(script).ended;
    expect(status, `${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  async function serve(code) {
    const script = code.replace(/kev-serve serve(?!.*--port)/g, '$& --port 8008');
    const server = start(`${script}\nwait`);
    for (const port of new Set(script.match(PORTS))) {
      const isReady = async () =>
        (await send(`http://127.0.0.1:${ports[port]}/readyz`).catch(() => ({}))).status === 200;
      await until(async () => server.child.exitCode !== null || (await isReady()));
    }
    if (server.child.exitCode !== null) throw new Error(`The server ended: ${(await server.ended).stderr}`);
    return '';
  }

  function withFile(name, content, command) {
    writeFileSync(join(folder, name), content);
    return shell(`${command} ${name}`);
  }

  const runners = {
    sh: (code) => (code.includes('kev-serve serve') ? serve(code) : shell(code.replace(LABEL, AS_TEACH))),
    js: (code) => withFile('example.mjs', code, 'node'),
    json: (code) => withFile('request.json', code, 'kev-serve --request-json'),
  };

  return {
    /** Gives the block's standard output. */
    run({ language, code }) {
      if (!runners[language])
        throw new Error(`A "${language}" block cannot be run; list it in not-run.ts, with the reason`);
      return runners[language](code);
    },
    async leave() {
      for (const { child } of started) if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
      await Promise.all(started.map(({ ended }) => ended));
    },
  };
}
