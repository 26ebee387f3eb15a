// Short requests, one after another, beside each costly one.
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { COSTLY } from './costly-requests.mjs';
import { JSON_HEADERS, requestText, startServer } from './http-load.mjs';

const PAUSE_MS = 10;

/** Resolves with the status once the reply has been read. */
function post(url, body, leaveMs) {
  return new Promise((resolve) => {
    const signal = leaveMs && AbortSignal.timeout(leaveMs);
    const onResponse = (response) => response.on('close', () => resolve(response.statusCode)).resume();
    request(url, { method: 'POST', headers: JSON_HEADERS, agent: false, signal }, onResponse)
      .on('error', (error) => resolve(signal?.aborted ? 'left' : error.code))
      .end(body);
  });
}

async function sendAll(url, body, { clients = 1, leaveMs }) {
  const statuses = [];
  for (let client = 0; client < clients; client++) {
    statuses.push(post(url, body, leaveMs));
    if (leaveMs) await statuses.at(-1);
  }
  return [...new Set(await Promise.all(statuses))];
}

/** Returns every short request's milliseconds, the peak of memory in MB, and the shapes that the server failed. */
export async function driveCostly(modelDir, flags, pattern) {
  const server = await startServer(modelDir, ['--protocols', 'all', ...flags]);
  const tally = { waits: [], peak: 0, failed: [] };
  const CPU = 'process_cpu_seconds_total';
  for (const [name, make] of Object.entries(COSTLY).filter(([each]) => pattern.test(each))) {
    const [path, given, senders = {}] = make();
    const body = Buffer.from(typeof given === 'string' ? given : JSON.stringify(given));
    const [before, waits] = [await server.metrics(), []];
    let statuses;
    let now;
    let peak = 0;
    sendAll(server.url + path, body, senders).then((all) => {
      statuses = all;
    });
    do {
      const start = performance.now();
      await server.decide(requestText(tally.waits.length + waits.length));
      waits.push(performance.now() - start);
      await sleep(PAUSE_MS);
      now = await server.metrics();
      peak = Math.max(peak, now.process_resident_memory_bytes / 1e6);
    } while (!statuses || now.kev_held_body_bytes > 0);
    tally.peak = Math.max(tally.peak, peak);
    tally.waits.push(...waits);
    if (!statuses.every((status) => [200, 400, 422, 'left'].includes(status))) tally.failed.push(name);
    console.log(
      `${name.padEnd(26)} ${statuses}  ${(now[CPU] - before[CPU]).toFixed(1)} s of CPU  ` +
        `longest of ${waits.length} short: ${Math.max(...waits).toFixed(0)} ms  peak: ${peak.toFixed(0)} MB`,
    );
  }
  await server.stop();
  return tally;
}
