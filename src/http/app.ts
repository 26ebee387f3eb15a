import fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import type { KevError } from '../core/errors.js';
import type { Dispatcher, Target } from './dispatcher.js';
import { httpError } from './failure.js';
import { HTTP_LIMITS } from './limits.js';
import { notFound } from './not-found.js';
import type { Protocol } from './protocol.js';
import { refuseConnection } from './replies.js';

/** The first protocol also words the errors that belong to none. */
export function createApp(protocols: readonly [Protocol, ...Protocol[]], dispatcher: Dispatcher): FastifyInstance {
  const [usual] = protocols;
  const prefixes = protocols
    .flatMap((protocol) => (protocol.prefixes ?? []).map((prefix) => ({ prefix, protocol })))
    .sort((a, b) => b.prefix.length - a.prefix.length);

  function dispatch(protocol: Protocol, target: Target, request: FastifyRequest, reply: FastifyReply): void {
    reply.hijack();
    const call = { request: request.raw, response: reply.raw, params: request.params as Record<string, string> };
    dispatcher.dispatch(protocol, target, call).catch(() => reply.raw.destroy());
  }

  function refuseUnrouted(request: FastifyRequest, reply: FastifyReply, error: KevError): void {
    const owner = prefixes.find(({ prefix }) => request.url.startsWith(prefix))?.protocol;
    dispatch(owner ?? usual, { path: 'none', isOpen: !owner, handle: () => Promise.reject(error) }, request, reply);
  }

  const app = fastify({
    http: {
      headersTimeout: HTTP_LIMITS.headersMs,
      maxHeaderSize: HTTP_LIMITS.headerBytes,
      connectionsCheckingInterval: 1000,
    },
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true, maxParamLength: HTTP_LIMITS.headerBytes },
    clientErrorHandler: (error, socket) => refuseConnection(error, socket, usual),
    frameworkErrors: (_error, request, reply) =>
      refuseUnrouted(request, reply, httpError(400, 'invalid_request', 'the path is malformed; check its % escapes')),
  });
  // Fastify would refuse some content types, and read bodies before the key is checked. Exchange reads them instead.
  for (const method of app.supportedMethods) app.addHttpMethod(method, { hasBody: false, overrideExisting: true });

  for (const protocol of protocols) {
    for (const route of protocol.routes) {
      const handler = (request: FastifyRequest, reply: FastifyReply): void => dispatch(protocol, route, request, reply);
      app.route({ method: route.method, url: route.path, handler });
    }
  }

  app.setNotFoundHandler((request, reply) => {
    const methodsAt = (url: string) => ['GET', 'HEAD', 'POST'].filter((method) => app.findRoute({ method, url }));
    const allow = methodsAt(request.url).join(', ');
    const error = allow
      ? httpError(405, 'invalid_request', 'Method Not Allowed', { headers: { allow } })
      : notFound(request.url, request.headers.host, (path) => methodsAt(path).length > 0);
    refuseUnrouted(request, reply, error);
  });
  return app;
}
