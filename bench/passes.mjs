// Pass times of a twin on the portable engine, against its faithful graph and llama.cpp.
import { Kev } from '../dist/index.js';
import { fmaPeak, llamaCpp } from './peers/peers.mjs';
import { interleave, milliseconds, percent, printMachine, printTable, times } from './support/measure.mjs';
import { decideExactly, oneRow, sized } from './support/requests.mjs';
import { twinArguments } from './support/twin.mjs';

const LENGTHS = [40, 128];
/** Two operations for each weight of the layers' linears. */
const GFLOP_PER_TOKEN = { 'kev-0.5b': 0.716, 'kev-0.8b': 0.995 };

const { shape, modelDir, rounds } = twinArguments(7);
const peers = Object.fromEntries(llamaCpp(shape).map(({ name, start }) => [name, start()]));
const load = (options) => Kev.load({ modelDir, engine: 'portable', ...options });
const ours = { fp32: await load(), int8: await load({ precision: 'int8' }) };
const faithful = await load({ graph: 'faithful' });

const row = (kev, tokens) => milliseconds(() => decideExactly(kev, oneRow(tokens), tokens));
const twelve = (kev) => milliseconds(() => decideExactly(kev, sized(20, 12, 10), 140));

const contenders = { peak: fmaPeak(), 'faithful 40': () => row(faithful, 40) };
for (const tokens of LENGTHS) {
  for (const [name, kev] of Object.entries(ours)) contenders[`${name} ${tokens}`] = () => row(kev, tokens);
  for (const [name, peer] of Object.entries(peers))
    contenders[`${name} ${tokens}`] = async () => (await peer.pass(tokens)).ms;
}
// Only Kev 0.8B's faithful graph answers several questions in a pass.
if (shape === 'kev-0.8b')
  Object.assign(contenders, { 'faithful twelve': () => twelve(faithful), 'fp32 twelve': () => twelve(ours.fp32) });
const { peak, ...ms } = await interleave(contenders, rounds);
await Promise.all([faithful, ...Object.values(ours), ...Object.values(peers)].map((contender) => contender.close()));

const byLength = (label, cell) => [label, ...LENGTHS.map(cell)];
const heading = (label) => byLength(label, (tokens) => `${tokens} tokens`);
const against = (name, others, label) =>
  byLength(`${name}, against ${label}`, (tokens) =>
    times(Math.min(...others.map((other) => ms[`${other} ${tokens}`])) / ms[`${name} ${tokens}`]),
  );
const againstFaithful = (label, request) => {
  const [slow, fast] = [ms[`faithful ${request}`], ms[`fp32 ${request}`]];
  return [label, slow.toFixed(0), fast.toFixed(0), times(slow / fast)];
};

printMachine();
printTable(
  heading(`${shape}, median ms`),
  Object.keys({ ...ours, ...peers }).map((name) => byLength(name, (tokens) => ms[`${name} ${tokens}`].toFixed(0))),
);
printTable(heading('Times as fast'), [
  ...Object.keys(ours).flatMap((name) => [
    ...Object.keys(peers).map((peer) => against(name, [peer], peer)),
    against(name, Object.keys(peers), "llama.cpp's fastest"),
  ]),
  against('int8', ['fp32'], 'fp32'),
]);
printTable(
  ['Request', 'Faithful graph, ms', 'Fast graph, ms', 'Times as fast'],
  [
    againstFaithful('One question, 40 tokens', 40),
    ...('fp32 twelve' in ms ? [againstFaithful('12 questions, 140 tokens in all', 'twelve')] : []),
  ],
);
const reached = (128 * GFLOP_PER_TOKEN[shape]) / (ms['fp32 128'] / 1000);
console.log(`fp32 at 128 tokens reaches ${percent(reached / peak)} of the FMA peak of ${peak.toFixed(0)} GFLOP/s.`);
