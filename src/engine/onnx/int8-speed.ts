import { Graph } from './graph.js';
import { Int8Products } from './int8-products.js';
import { Session } from './session.js';

/** Narrower than any model's linears on average, so rounding the inputs takes a larger share of the time than it will there. */
const WIDTH = 512;
const ROWS = 64;
const ROUNDS = 40;

/** How long an int8 linear takes on this processor, as a share of an fp32 one's time. */
export async function int8TimeShare(): Promise<number> {
  const square = [WIDTH, WIDTH];
  const ones = (count: number): Float32Array => new Float32Array(count).fill(1);
  const fp32 = await sessionOf((graph, rows) =>
    graph.node('Gemm', [rows, graph.constant('fp32', square, ones(WIDTH * WIDTH))], { transB: 1 }),
  );
  const int8 = await sessionOf((graph, rows) =>
    new Int8Products(graph).multiply(rows, WIDTH, {
      bytes: graph.constant('int8', square, new Int8Array(WIDTH * WIDTH).fill(1)),
      scales: graph.constant('fp32', [WIDTH], ones(WIDTH)),
    }),
  );
  const rows = { dtype: 'float32', shape: [ROWS, WIDTH], data: ones(ROWS * WIDTH) } as const;
  const timed = async (session: Session): Promise<number> => {
    const start = performance.now();
    await session.run({ rows });
    return performance.now() - start;
  };
  // A run takes under a millisecond, so even on a busy machine the quickest was not interrupted.
  let [fp32Ms, int8Ms] = [Infinity, Infinity];
  for (let round = 0; round < ROUNDS; round++) {
    fp32Ms = Math.min(fp32Ms, await timed(fp32));
    int8Ms = Math.min(int8Ms, await timed(int8));
  }
  await Promise.all([fp32.release(), int8.release()]);
  return int8Ms / fp32Ms;
}

function sessionOf(linear: (graph: Graph, rows: string) => string): Promise<Session> {
  const graph = new Graph();
  graph.output('product', 'fp32', linear(graph, graph.input('rows', 'fp32', ['rows', WIDTH])));
  return Session.create({ bytes: graph.finish(), dataFolder: undefined }, { weights: 'packed', threads: 1 });
}
