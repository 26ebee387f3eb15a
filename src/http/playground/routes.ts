import type { Exchange } from '../exchange.js';
import { JSON_TYPE, type Reply, type Route, type WholeReply } from '../protocol.js';
import { Jobs, readApart } from './jobs.js';
import { pageRoutes } from './page.js';

/** The page, and the two routes that only it calls. They keep nothing between requests. */
export function playgroundRoutes(rootReply?: WholeReply): Route[] {
  const jobs = new Jobs();
  return [
    ...pageRoutes(rootReply),
    { method: 'POST', path: '/playground/rows', handle: (exchange) => rowsReply(jobs, exchange) },
  ];
}

function rowsReply(jobs: Jobs, exchange: Exchange): Promise<Reply> {
  const { query } = exchange;
  return jobs.run(exchange, 'readMs', async (bytes, signal) => {
    const table = await readApart('readTable', { bytes, query }, signal);
    // Until it has been read, the reply takes the upload's place in the budget.
    exchange.share.release(bytes.length);
    exchange.share.hold(table.length);
    return { type: JSON_TYPE, body: Buffer.from(table.buffer, table.byteOffset, table.length) };
  });
}
