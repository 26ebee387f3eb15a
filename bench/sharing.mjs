// What questions gain from sharing a state, and requests from sharing a pass.
import { Kev } from '../dist/index.js';
import { interleave, milliseconds, printMachine, printTable, times } from './support/measure.mjs';
import { decideExactly, oneRow, sized } from './support/requests.mjs';
import { twinArguments } from './support/twin.mjs';

const { shape, modelDir, rounds } = twinArguments(7);
const kev = await Kev.load({ modelDir, engine: 'portable' });
const row = () => decideExactly(kev, oneRow(40), 40);

let latest;
const ms = await interleave(
  {
    'five separate rows': () =>
      milliseconds(async () => {
        for (let question = 0; question < 5; question++) await decideExactly(kev, sized(300, 1, 30), 330);
      }),
    'five together': () => {
      latest = sized(300, 5, 30);
      return milliseconds(() => decideExactly(kev, latest, 450));
    },
    'five together, state cached': () =>
      milliseconds(() => decideExactly(kev, { ...sized(300, 5, 30), state: latest.state }, 450)),
    'six rows of 40, one by one': () =>
      milliseconds(async () => {
        for (let request = 0; request < 6; request++) await row();
      }),
    'six rows of 40, waiting together': () => milliseconds(() => Promise.all(Array.from({ length: 6 }, row))),
  },
  rounds,
);
await kev.close();

const against = (slower, faster) => [
  `${faster}, against ${slower}`,
  `${ms[faster].toFixed(0)} and ${ms[slower].toFixed(0)}`,
  times(ms[slower] / ms[faster]),
];
printMachine();
printTable(
  [shape, 'Median ms', 'Times as fast'],
  [
    against('five separate rows', 'five together'),
    against('five together', 'five together, state cached'),
    against('six rows of 40, one by one', 'six rows of 40, waiting together'),
  ],
);
