import { readFile } from 'node:fs/promises';
import type { Route, WholeReply } from '../protocol.js';

const FOLDER = new URL('../../playground/', import.meta.url);
const ASSETS = {
  'main.js': 'text/javascript; charset=utf-8',
  'style.css': 'text/css; charset=utf-8',
  'icon.svg': 'image/svg+xml',
  'tickets.csv': 'text/csv; charset=utf-8',
};
const headers = {
  'content-security-policy': "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
};

async function fileReply(name: string, type: string): Promise<WholeReply> {
  return { type, headers, body: await readFile(new URL(name, FOLDER)) };
}

/** With `rootReply`, only browsers get the page at `/`. */
export function pageRoutes(rootReply?: WholeReply): Route[] {
  const root: Route['handle'] = ({ headers: { accept = '' }, replyHeaders }) => {
    if (rootReply) replyHeaders.vary = 'accept, origin';
    return rootReply && !/\btext\/html\b/i.test(accept)
      ? rootReply
      : fileReply('index.html', 'text/html; charset=utf-8');
  };
  const open = (path: string, handle: Route['handle']): Route => ({ method: 'GET', path, isOpen: true, handle });
  return [
    open('/', root),
    ...Object.entries(ASSETS).map(([name, type]) => open(`/playground/${name}`, () => fileReply(name, type))),
  ];
}
