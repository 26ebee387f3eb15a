import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { MESSAGES, QUESTIONS } from '../../../examples/electron/inbox.js';
import { scratchDir } from '../../support/fixtures.js';
import { connectIn, launch } from './support.js';

const SHORT = { state: 'You billed our card twice.', questions: QUESTIONS };
/** It keeps the model busy for many seconds. */
const LONG = {
  state: Array.from({ length: 4000 }, (_, at) => `Parcel ${at} was left at the door.`).join(' '),
  questions: QUESTIONS,
};

const WAIT = { timeout: 100_000 };
const settled = (page) => page.getByText(/messages to check/).waitFor();
const rowOf = (page, message) => page.getByRole('group', { name: message });
const teamOf = (page, message) => rowOf(page, message).getByRole('button', { pressed: true }).textContent();
const ask = (page, request) =>
  page.evaluate(
    (given) =>
      kev.decide(given).then(
        ({ answers }) => answers.team.choice,
        ({ code }) => code,
      ),
    request,
  );
const hostsOf = (app) =>
  app.evaluate(({ app }) => app.getAppMetrics().flatMap(({ name, pid }) => (name === 'kev-serve' ? pid : [])));

/** Returns a function that reads how each of the main process's calls to `decide` has ended so far. */
async function watchCalls(app) {
  await app.evaluate(({ app }) => {
    const require = process.getBuiltinModule('module').createRequire(`${app.getAppPath()}/`);
    const { prototype } = require('kev-serve/electron').HostedKev;
    const { decide } = prototype;
    globalThis.calls = [];
    prototype.decide = function (...given) {
      const [at, call] = [calls.push('open') - 1, decide.apply(this, given)];
      call
        .then(
          () => 'answered',
          ({ code }) => code,
        )
        .then((end) => calls.splice(at, 1, end));
      return call;
    };
  });
  return () => expect.poll(() => app.evaluate(() => calls), WAIT);
}

/** What the example must do, packaged or not. `appOf` gives its executable and arguments. */
export function exampleTests(appOf) {
  test('it learns from corrections, and remembers them after a restart', async () => {
    const [userData, unseen] = [scratchDir(), MESSAGES.at(-1)];
    const first = await launch(appOf(), { userData });
    await settled(first.page);
    const teams = ['billing', 'technical', 'delivery'];
    for (const [at, team] of teams.entries()) expect(await teamOf(first.page, MESSAGES[at])).toBe(team);
    expect(await teamOf(first.page, unseen)).toBe('billing');

    const corrected = MESSAGES.slice(0, -1);
    for (const message of corrected) {
      const team = message.includes('gift card') ? 'delivery' : await teamOf(first.page, message);
      await rowOf(first.page, message).getByRole('button', { name: team }).click();
      await rowOf(first.page, message).getByText('Your choice').waitFor();
    }
    expect(await teamOf(first.page, unseen)).toBe('delivery');
    await first.app.close();

    const { page } = await launch(appOf(), { userData });
    await settled(page);
    expect(await page.getByText('Your choice').count()).toBe(corrected.length);
    expect(await teamOf(page, unseen)).toBe('delivery');
  });

  test('it outlives its utility process and a reload, both in the middle of a call, and refuses other pages', async () => {
    const { app, page } = await launch(appOf());
    await settled(page);
    await connectIn(page);
    expect(await page.evaluate('[typeof require, Object.keys(kevBridge)]')).toEqual([
      'undefined',
      ['call', 'onProgress'],
    ]);
    await rowOf(page, MESSAGES[0]).getByRole('button', { name: 'technical' }).click();
    await page.getByText('Your choice').waitFor();
    const calls = await watchCalls(app);

    const crashed = ask(page, LONG);
    await calls().toEqual(['open']);
    process.kill((await hostsOf(app))[0], 'SIGKILL');
    expect([await crashed, await ask(page, SHORT)]).toEqual(['host_crashed', 'billing']);

    ask(page, LONG).catch(() => undefined);
    await calls().toEqual(['host_crashed', 'answered', 'open']);
    await page.reload();
    await calls().toEqual(['host_crashed', 'answered', 'aborted']);
    await settled(page);
    expect([await teamOf(page, MESSAGES[0]), (await hostsOf(app)).length]).toEqual(['technical', 1]);

    const other = join(scratchDir(), 'other.html');
    writeFileSync(other, '<p>Another page');
    await app.evaluate(({ BrowserWindow }, path) => BrowserWindow.getAllWindows()[0].loadFile(path), other);
    await page.getByText('Another page').waitFor();
    for (const method of ['info', 'answers', 'correct']) {
      const call = { method, id: '1', state: 'x', labels: { team: 'billing' } };
      const reply = await page.evaluate((given) => kevBridge.call(given), call);
      expect(JSON.parse(reply).error.code).toBe('forbidden');
    }
  });

  test('a quit in the middle of a load is no crash, and leaves no process', async () => {
    const { app, page } = await launch(appOf());
    await settled(page);
    const [log, exited] = [join(scratchDir(), 'log'), once(app.process(), 'exit')];
    await app.evaluate(({ app }, path) => {
      const note = (line) => process.getBuiltinModule('fs').appendFileSync(path, `${line}\n`);
      const require = process.getBuiltinModule('module').createRequire(`${app.getAppPath()}/`);
      app.on('child-process-gone', (_, { name, reason }) => name === 'kev-serve' && note(reason));
      const onProgress = ({ phase }) => {
        if (phase !== 'reading') return;
        for (const { name, pid } of app.getAppMetrics()) if (name === 'kev-serve') note(pid);
        app.quit();
      };
      require('kev-serve/electron')
        .HostedKev.load({ onProgress })
        .then(
          () => note('loaded'),
          ({ code }) => note(code),
        );
    }, log);
    expect(await exited).toEqual([0, null]);
    // The app may end before the load hears that it is closed.
    const hosts = readFileSync(log, 'utf8').replace('closed\n', '');
    expect(hosts).toMatch(/^\d+\n\d+\n$/);
    for (const pid of hosts.trim().split('\n')) {
      await vi.waitFor(() => expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH'), WAIT);
    }
  });

  test('it says in plain words that a correction was not saved', async () => {
    const userData = scratchDir();
    mkdirSync(join(userData, 'labels.json.new'));
    const { page } = await launch(appOf(), { userData });
    await rowOf(page, MESSAGES[0]).getByRole('button', { name: 'technical' }).click();
    await expect.poll(() => page.getByRole('status').textContent(), WAIT).toMatch(/may not have been saved/);
  });
}
