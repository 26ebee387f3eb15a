// node test/fuzz/run.mjs [TARGET…] [--seconds 600] [--seed N] [--replay FILE]; see README.md here.
import { fork } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Argument, InvalidArgumentError, program } from 'commander';
import { loadTarget, TARGET_NAMES } from './judge.mjs';
import { seeded } from './random.mjs';

const HANG_SECONDS = 30;
const FINDS = fileURLToPath(new URL('finds', import.meta.url));

/** Runs a target's checks in a child process, and replaces one that hangs or dies. */
class Checker {
  #folder = mkdtempSync(join(tmpdir(), 'kev-fuzz-'));
  #child;

  constructor(name) {
    this.name = name;
  }

  async verdictOn(input) {
    this.#child ??= await this.#start();
    const verdict = await new Promise((resolve) => {
      const settle = (reply) => {
        clearTimeout(timer);
        this.#child.off('message', settle).off('exit', died);
        resolve(reply);
      };
      const died = (status, signal) => settle({ fault: `the process ended with ${signal ?? status}`, isSpent: true });
      const timer = setTimeout(settle, HANG_SECONDS * 1000, { fault: `no end in ${HANG_SECONDS} s`, isSpent: true });
      this.#child.on('message', settle).on('exit', died).send(input);
    });
    if (verdict.isSpent) this.#stop();
    return verdict;
  }

  close() {
    this.#stop();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  async #start() {
    const options = { serialization: 'advanced', execArgv: ['--max-old-space-size=512'] };
    const child = fork(new URL('child.mjs', import.meta.url), [this.name, this.#folder], options);
    await once(child, 'message');
    return child;
  }

  #stop() {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }
}

/** Saves the first input of each different fault, and goes on. */
async function fuzz(name, { seed, seconds }) {
  const [{ generate }, random, checker] = [await loadTarget(name), seeded(seed), new Checker(name)];
  const [outcomes, places] = [{}, new Set()];
  let count = 0;
  console.log(`${name}: seed ${seed}, for ${seconds} s`);
  for (const end = Date.now() + seconds * 1000; Date.now() < end; count++) {
    const input = generate(random);
    const { outcome = 'FAULT', fault } = await checker.verdictOn(input);
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    if (!fault) continue;
    const place = /^ +at .*\/(dist|targets)\/.*/m.exec(fault)?.[0] ?? fault;
    if (places.has(place)) continue;
    places.add(place);
    const path = join(FINDS, `${name}-${seed}-${count}.json`);
    mkdirSync(FINDS, { recursive: true });
    writeFileSync(path, JSON.stringify({ target: name, ...input, bytes: input.bytes.toString('latin1') }));
    console.log(`\n${path}\n${fault}\n`);
    process.exitCode = 1;
  }
  checker.close();
  console.log(`${name}: ${count} inputs`, outcomes);
}

async function replay(path) {
  const { target, bytes, ...settings } = JSON.parse(readFileSync(path, 'utf8'));
  const checker = new Checker(target);
  const { outcome, fault } = await checker.verdictOn({ ...settings, bytes: Buffer.from(bytes, 'latin1') });
  checker.close();
  console.log(fault ?? outcome);
  if (fault) process.exitCode = 1;
}

function wholeNumber(text) {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}

await program
  .addArgument(new Argument('[targets...]', 'all, if none is named').choices(TARGET_NAMES))
  .option('--seconds <n>', 'for each target', wholeNumber, 600)
  .option('--seed <n>', 'repeats a run', wholeNumber, randomInt(2 ** 31))
  .option('--replay <file>', 'checks one saved input')
  .action(async (names, options) => {
    if (options.replay) return replay(options.replay);
    for (const name of names.length > 0 ? names : TARGET_NAMES) await fuzz(name, options);
  })
  .parseAsync();
