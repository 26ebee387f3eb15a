import type { KevError } from '../core/errors.js';
import { quote } from '../core/wording.js';
import { httpError } from './failure.js';

/** No route has more. */
const ROUTE_SEGMENTS = 12;
/** Some clients add it to their base URL, and others expect it there. */
const VERSION = '/v1';

/** An unknown path usually comes of a wrong base URL: it then ends in a route, or in one without its version. */
export function notFound(url: string, host: string | undefined, isRoute: (path: string) => boolean): KevError {
  const [path = ''] = url.split('?', 1);
  const problem = `there is no route ${quote(path)}`;
  const segments = path.split('/').filter(Boolean).slice(-ROUTE_SEGMENTS);
  for (const start of segments.keys()) {
    const end = `/${segments.slice(start).join('/')}`;
    const base = ['', VERSION].find((prefix) => isRoute(prefix + end));
    if (base === undefined) continue;
    const remedy = `set the client's base URL to ${quote(`http://${host ?? 'HOST'}${base}`)}`;
    return httpError(404, 'invalid_request', `${problem}; for ${quote(base + end)}, ${remedy}`);
  }
  const remedy = 'see /openapi.json, or add another protocol with --protocols';
  return httpError(404, 'invalid_request', `${problem}; ${remedy}`, { detail: 'Not Found' });
}
