import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Route, WholeReply } from './protocol.js';

/** The files need no build, so dist/ serves them from where the package holds them. */
const FOLDER = new URL('../../src/playground/', import.meta.url);
const PAGE = 'index.html';
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
};
const headers = {
  'content-security-policy': "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
};

/** With `rootReply`, only browsers get the page at `/`. */
export async function playgroundRoutes(rootReply?: WholeReply): Promise<Route[]> {
  const names = (await readdir(FOLDER)).filter((name) => extname(name) in TYPES);
  return Promise.all(
    names.map(async (name): Promise<Route> => {
      const type = TYPES[extname(name)] as string;
      const file: WholeReply = { type, headers, body: await readFile(new URL(name, FOLDER)) };
      if (name !== PAGE) return { method: 'GET', path: `/playground/${name}`, isOpen: true, handle: () => file };
      const handle: Route['handle'] = ({ headers: { accept = '' }, replyHeaders }) => {
        if (!rootReply) return file;
        replyHeaders.vary = 'accept, origin';
        return /\btext\/html\b/i.test(accept) ? file : rootReply;
      };
      return { method: 'GET', path: '/', isOpen: true, handle };
    }),
  );
}
