import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { CASES, expectAnswers, freePort, send, serveCommand, until } from '../../support/http.js';
import { hasHttpTools, onPath, run, tool } from './tools.js';

const guide = readFileSync(join(ROOT, 'docs/deploy.md'), 'utf8');
const block = (language) => guide.split(`\`\`\`${language}\n`)[1].split('```')[0];

function saved(name, text) {
  const path = join(scratchDir(), name);
  writeFileSync(path, text);
  return path;
}

async function startNginx(replicas) {
  const [folder, address] = [scratchDir(), `127.0.0.1:${await freePort()}`];
  const site = block('nginx')
    .replace(/127\.0\.0\.1:(8008|8009)/g, (_, port) => new URL(replicas[port - 8008].url).host)
    .replace('listen 8080', `listen ${address}`);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${folder}/${use};`,
  );
  // As root, nginx looks for a group "nobody", which Debian lacks.
  const user = process.getuid() === 0 ? 'user root;' : '';
  const main = `${user} daemon off; master_process off; pid ${folder}/pid; error_log ${folder}/errors; events {}`;
  const config = saved('nginx.conf', `${main} http { access_log off; ${temporary.join(' ')} ${site} }`);
  const nginx = spawn(tool('nginx'), ['-e', 'stderr', '-c', config], { stdio: 'inherit' });
  onTestFinished(() => nginx.kill());
  await until(() =>
    send(`http://${address}/readyz`).then(
      ({ status }) => status === 200,
      () => false,
    ),
  );
  return `http://${address}`;
}

if (hasHttpTools()) {
  test("the guide's nginx loses no request when one of two replicas stops under load", async () => {
    const replicas = await Promise.all([0, 1].map(() => serveCommand(['--allow-host', 'kev.example.com'])));
    for (const replica of replicas) onTestFinished(() => replica.stop('SIGKILL'));
    const url = await startNginx(replicas);
    const headers = { host: 'kev.example.com:8080', origin: 'http://kev.example.com:8080' };
    let [answered, enough] = [0, Number.POSITIVE_INFINITY];

    async function keepAsking(expected) {
      for (; answered < enough; answered++) {
        const { status, json } = await send(`${url}/v1/systemone`, { body: expected.request_text, headers });
        expect(status).toBe(200);
        expectAnswers(json.answers, expected);
      }
    }
    async function stopOne() {
      for (const replica of replicas) await until(async () => (await replica.metric('kev_questions_total')) > 30);
      expect((await replicas[0].stop()).status).toBe(0);
      enough = answered + 100;
    }
    await Promise.all([stopOne(), ...Array.from({ length: 16 }, (_, n) => keepAsking(CASES[n % 4]))]);
  });

  test("the guide's plist is a property list", async () => {
    const script = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))';
    const plist = JSON.parse(await run(tool('python'), ['-c', script, saved('a.plist', block('xml'))]));
    expect(plist).toMatchObject({ Label: 'local.kev-serve', KeepAlive: { SuccessfulExit: false } });
  });
}

// systemd is not worth installing for this.
test.skipIf(!onPath('systemd-analyze'))("systemd has no remark on the guide's unit", async () => {
  const unit = saved('kev-serve@8008.service', block('ini').replace('/usr/local/bin/kev-serve', process.execPath));
  expect(await run('sh', ['-c', 'systemd-analyze verify "$0" 2>&1', unit])).not.toContain('kev-serve');
});
