import '../files/product.js';

export { type ErrorCode, KevError } from '../core/errors.js';
export { HostedKev } from './hosted-kev.js';
export { PRELOAD_PATH, type RendererServer, type RendererServerOptions, serveRenderers } from './renderer-server.js';
