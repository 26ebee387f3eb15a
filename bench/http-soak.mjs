// Steady load on the server, then costly requests. It fails if a request is lost, if memory grows after warm-up, or if
// a costly request holds up short ones or takes too much memory.
// node bench/http-soak.mjs [--seconds 600] [--model-dir DIR] [--costly PATTERN] [-- FLAGS OF SERVE]
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { driveCostly } from './support/costly-load.mjs';
import { drive, requestText, startServer } from './support/http-load.mjs';
import { median } from './support/measure.mjs';

const SAMPLES = 40;
const ALLOWED = { growth: 1.1, p99Ms: 500, peakMegabytes: 600 };

const { values, positionals: flags } = parseArgs({
  options: {
    seconds: { type: 'string', default: '600' },
    'model-dir': { type: 'string' },
    costly: { type: 'string', default: '' },
  },
  allowPositionals: true,
});

async function steadyLoad() {
  const server = await startServer(values['model-dir'], flags);
  const ask = (number) =>
    number % 4
      ? server.decide(requestText(number))
      : server.decide(gzipSync(requestText(number)), { 'content-encoding': 'gzip' });

  const megabytes = [];
  let [answered, lost] = [0, 0];
  for (let sample = 1; sample <= SAMPLES; sample++) {
    const tally = await drive(ask, Number(values.seconds) / SAMPLES);
    answered += tally.answered;
    lost += tally.lost;
    if (tally.firstLoss) console.error(tally.firstLoss.message);
    megabytes.push((await server.metrics()).process_resident_memory_bytes / 1e6);
    console.log(`${sample}/${SAMPLES}  ${tally.perSecond.toFixed(1)} requests/s  ${megabytes.at(-1).toFixed(0)} MB`);
  }
  const status = await server.stop();

  // The first quarter is warm-up.
  const [early, late] = [1, 3].map((quarter) =>
    median(megabytes.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4)),
  );
  console.log(`${answered} answered, ${lost} lost; the server exited with ${status}`);
  console.log(
    `median memory: ${early.toFixed(0)} MB in the second quarter, ${late.toFixed(0)} MB in the last, ratio ${(late / early).toFixed(3)}`,
  );
  if (lost > 0 || status !== 0 || late / early > ALLOWED.growth) process.exitCode = 1;
}

async function costlyLoad(more) {
  console.log(`costly requests, with ${more.join(' ')}`);
  const { waits, peak, failed } = await driveCostly(
    values['model-dir'],
    [...more, ...flags],
    new RegExp(values.costly),
  );
  const p99 = waits.toSorted((a, b) => a - b)[Math.ceil(0.99 * waits.length) - 1];
  console.log(`p99 of ${waits.length} short requests: ${p99.toFixed(0)} ms; peak memory: ${peak.toFixed(0)} MB`);
  if (failed.length > 0) console.error(`the server failed on: ${failed.join(', ')}`);
  if (failed.length > 0 || p99 > ALLOWED.p99Ms || peak > ALLOWED.peakMegabytes) process.exitCode = 1;
}

if (Number(values.seconds) > 0) await steadyLoad();
await costlyLoad(['--overflow', 'refuse']);
await costlyLoad(['--overflow', 'truncate', '--date-facts']);
