// Steady load on the server. It fails if a request is lost or memory grows after warm-up.
// node bench/http-soak.mjs [--seconds 600] [--model-dir DIR]
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { drive, requestText, startServer } from './support/http-load.mjs';
import { median } from './support/measure.mjs';

const SAMPLES = 40;
const ALLOWED_GROWTH = 1.1;

const { values } = parseArgs({
  options: { seconds: { type: 'string', default: '600' }, 'model-dir': { type: 'string' } },
});
const server = await startServer(values['model-dir']);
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
  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  megabytes.push(Number(/^process_resident_memory_bytes (\S+)/m.exec(metrics)[1]) / 1e6);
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
if (lost > 0 || status !== 0 || late / early > ALLOWED_GROWTH) process.exitCode = 1;
