import { z } from 'zod';
import { openApiDocument } from './openapi.js';
import { JSON_TYPE, type Protocol, plainReply, type Route, type WholeReply } from './protocol.js';
import { errorBody } from './protocols/system-one/schemas.js';

/** The routes for supervisors, load balancers and monitoring. */
export function operationRoutes(protocols: readonly Protocol[]): Route[] {
  const open = (path: string, summary: string, response: Record<string, z.ZodType>) =>
    ({
      method: 'GET',
      path,
      isOpen: true,
      doc: { id: path.replace(/\W/g, ''), summary, response, error: errorBody },
    }) as const;
  let document: WholeReply | undefined;

  const routes: Route[] = [
    {
      ...open('/healthz', 'Whether the process answers', { [JSON_TYPE]: z.object({ status: z.literal('ok') }) }),
      handle: () => plainReply({ status: 'ok' }),
    },
    {
      ...open('/readyz', 'Whether the model is warm and takes requests', {
        [JSON_TYPE]: z.object({ ready: z.literal(true) }),
      }),
      handle({ service }) {
        const fault = service.whyNotReady();
        if (!fault) return plainReply({ ready: true });
        const { message, code } = fault;
        const body = { ready: false, detail: message, error: message, code };
        return { ...plainReply(body, 503), headers: { 'retry-after': '1' } };
      },
    },
    {
      ...open('/metrics', 'Prometheus metrics', { 'text/plain': z.string() }),
      async handle({ service }) {
        const { registry } = service.metrics;
        return { type: registry.contentType, body: await registry.metrics() };
      },
    },
    {
      ...open('/openapi.json', 'This document', { [JSON_TYPE]: z.looseObject({ openapi: z.string() }) }),
      handle() {
        document ??= plainReply(openApiDocument([...protocols.flatMap((protocol) => protocol.routes), ...routes]));
        return document;
      },
    },
  ];
  return routes;
}
