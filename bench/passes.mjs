// Pass times of a Kev 0.5B-sized package on the portable engine, against its faithful graph and other runtimes.
import { Kev } from '../dist/index.js';
import { fmaPeak, llamaCpp, pytorch } from './peers/peers.mjs';
import {
  interleave,
  milliseconds,
  modelDirArgument,
  percent,
  printMachine,
  printTable,
  times,
} from './support/measure.mjs';
import { decideExactly, oneRow, sized } from './support/requests.mjs';

/** Two operations for each weight of the 24 layers' linears. */
const GFLOP_PER_TOKEN = (2 * 24 * (2 * 896 * 896 + 2 * 896 * 128 + 3 * 896 * 4864)) / 1e9;

const load = (options) => Kev.load({ modelDir: modelDirArgument(), engine: 'portable', ...options });
const [fast, faithful, int8] = [await load(), await load({ graph: 'faithful' }), await load({ precision: 'int8' })];
const [llama, torch] = [await llamaCpp(), pytorch()];
const row = (kev, tokens) => milliseconds(() => decideExactly(kev, oneRow(tokens), tokens));

const contenders = { faithful: () => row(faithful, 40), peak: fmaPeak() };
for (const tokens of [40, 128]) {
  contenders[`fast ${tokens}`] = () => row(fast, tokens);
  contenders[`PyTorch ${tokens}`] = () => torch.pass(tokens);
  contenders[`llama.cpp ${tokens}`] = () => llama.pass(tokens);
  contenders[`int8 ${tokens}`] = () => row(int8, tokens);
}
const { peak, ...single } = await interleave(contenders, 15);

let latest;
const shared = await interleave(
  {
    'five separate rows': () =>
      milliseconds(async () => {
        for (let question = 0; question < 5; question++) await decideExactly(fast, sized(300, 1, 30), 330);
      }),
    'five together': () => {
      latest = sized(300, 5, 30);
      return milliseconds(() => decideExactly(fast, latest, 450));
    },
    'five together, state cached': () =>
      milliseconds(() => decideExactly(fast, { ...sized(300, 5, 30), state: latest.state }, 450)),
    'six rows of 40, one by one': () =>
      milliseconds(async () => {
        for (let request = 0; request < 6; request++) await row(fast, 40);
      }),
    'six rows of 40, waiting together': () =>
      milliseconds(() => Promise.all(Array.from({ length: 6 }, () => row(fast, 40)))),
  },
  7,
);
await Promise.all([fast, faithful, int8, llama, torch].map((contender) => contender.close()));

const ms = { ...single, ...shared };
const against = (slower, faster) => [`${faster}, against ${slower}`, times(ms[slower] / ms[faster])];
printMachine();
printTable(
  ['Case', 'Median ms'],
  Object.entries(ms).map(([name, value]) => [name, value.toFixed(0)]),
);
printTable(
  ['Comparison', 'Faster by'],
  [
    against('faithful', 'fast 40'),
    against('fast 128', 'fast 40'),
    ...['PyTorch', 'llama.cpp'].flatMap((peer) =>
      [40, 128].map((tokens) => against(`${peer} ${tokens}`, `fast ${tokens}`)),
    ),
    [
      `fast 128, of the FMA peak of ${peak.toFixed(0)} GFLOP/s`,
      percent((128 * GFLOP_PER_TOKEN) / (ms['fast 128'] / 1000) / peak),
    ],
    against('five separate rows', 'five together'),
    against('five together', 'five together, state cached'),
    against('six rows of 40, one by one', 'six rows of 40, waiting together'),
  ],
);
