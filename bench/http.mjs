// Throughput over HTTP against the library's, with 16 requests under way.
// node bench/http.mjs [--seconds 5] [--rounds 7] [--model-dir DIR]
import { parseArgs } from 'node:util';
import { Kev } from '../dist/index.js';
import { CONNECTIONS, drive, requestText, startServer } from './support/http-load.mjs';
import { median } from './support/measure.mjs';

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '5' },
    rounds: { type: 'string', default: '7' },
    'model-dir': { type: 'string' },
  },
});
const [kev, server] = await Promise.all([
  Kev.load({ modelDir: values['model-dir'] }),
  startServer(values['model-dir']),
]);
const contenders = { library: kev, http: server };
const rates = { library: [], http: [] };

// Round 0 warms up. The two take turns to go first.
for (let round = 0; round <= Number(values.rounds); round++) {
  for (const name of round % 2 ? ['http', 'library'] : ['library', 'http']) {
    const ask = (number) => contenders[name].decide(requestText(number));
    const { perSecond, firstLoss } = await drive(ask, Number(values.seconds));
    if (firstLoss) throw firstLoss;
    if (round > 0) rates[name].push(perSecond);
  }
}
await Promise.all([kev.close(), server.stop()]);

console.log(`${kev.info.served_by.model}, ${CONNECTIONS} connections, medians of ${values.rounds} rounds`);
for (const [name, list] of Object.entries(rates))
  console.log(`${name.padEnd(8)} ${median(list).toFixed(1)} requests/s`);
const ratio = median(rates.http.map((rate, round) => rate / rates.library[round]));
console.log(`http / library: ${ratio.toFixed(3)}`);
