// What the HTTP benchmarks share: a server in a process of its own, requests, and a closed loop of clients.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const CONNECTIONS = 16;
export const JSON_HEADERS = { 'content-type': 'application/json' };

const COMPLAINTS = ['I was charged twice', 'My parcel is nine days late', 'The app closes when I log in'];
const questions = {
  team: {
    type: 'choice',
    instructions: 'Which team should handle this?',
    criteria: { billing: null, shipping: null, technical: null },
  },
  urgent: { type: 'noul', instructions: 'Is it urgent?' },
};

/** Each has its own state, so that no cache answers it, and its own model name, which its reply must echo. */
export function requestText(number) {
  const state = `Order ${number}: ${COMPLAINTS[number % COMPLAINTS.length]}, and nobody has answered my emails.`;
  return JSON.stringify({ model: `m${number}`, state, questions });
}

export async function startServer(modelDir, moreFlags = []) {
  const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
  const flags = ['serve', '--port', '0', ...(modelDir ? ['--model-dir', modelDir] : []), ...moreFlags];
  const child = spawn(process.execPath, [cli, ...flags], { env: { ...process.env, KEV_API_KEY: '' } });
  // Every request is logged, as by default. Only the last words are kept.
  let lastLog = '';
  child.stderr.on('data', (chunk) => {
    lastLog = chunk;
  });
  const exited = once(child, 'close');
  process.on('exit', () => child.kill());
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => [])]);
  if (!url) throw new Error(`the server did not start: ${lastLog}`);
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS });

  const decide = (body, headers = {}) =>
    new Promise((resolve, reject) => {
      const options = { method: 'POST', agent, headers: { ...JSON_HEADERS, ...headers } };
      const onResponse = (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          const text = Buffer.concat(chunks).toString();
          if (response.statusCode === 200) resolve(JSON.parse(text));
          else reject(new Error(`${response.statusCode} ${text}`));
        });
      };
      request(`${url}/v1/systemone`, options, onResponse).on('error', reject).end(body);
    });

  /** Those without labels, by name. */
  async function metrics() {
    const text = await (await fetch(`${url}/metrics`)).text();
    return Object.fromEntries(Array.from(text.matchAll(/^(\w+) (\S+)$/gm), ([, name, value]) => [name, Number(value)]));
  }

  async function stop() {
    agent.destroy();
    child.kill();
    return (await exited)[0];
  }
  return { url, decide, metrics, stop };
}

let nextNumber = 0;

/** Keeps every connection busy for `seconds`. `ask` gets a request's number and resolves with its reply. */
export async function drive(ask, seconds) {
  const start = performance.now();
  const tally = { answered: 0, lost: 0, firstLoss: undefined };
  async function client() {
    while (performance.now() - start < seconds * 1000) {
      const number = nextNumber++;
      try {
        const { model, answers } = await ask(number);
        if (model !== `m${number}` || !answers.team) throw new Error(`request ${number} got the reply for ${model}`);
        tally.answered++;
      } catch (error) {
        tally.lost++;
        tally.firstLoss ??= error;
      }
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, client));
  return { ...tally, perSecond: tally.answered / ((performance.now() - start) / 1000) };
}
