import { type Dispatcher, Pool, ProxyAgent } from 'undici';
import { KevError, messageOf } from '../../core/errors.js';

/** undici reconnects at once and without end when a proxy hangs up on a tunnel. An error of another kind stops it. */
class TunnelPool extends Pool {
  override connect(options: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> {
    return super.connect(options).catch((cause) => Promise.reject(new Error(messageOf(cause), { cause })));
  }
}

export function proxyAgent(proxy: URL): Dispatcher {
  return new ProxyAgent({
    uri: proxy.href,
    // Many proxies open tunnels only for HTTPS.
    proxyTunnel: false,
    clientFactory: (origin, options) => new TunnelPool(origin, options),
  });
}

/**
 * The proxy that the usual variables give for `target`, if any.
 * undici's own reader of them prints a warning, and does not take "example.com" to cover its subdomains.
 */
export function proxyFor(target: URL): URL | undefined {
  const variable = firstSet(`${target.protocol.slice(0, -1)}_proxy`) ?? firstSet('all_proxy');
  if (!variable || isExempt(target)) return undefined;
  const text = (process.env[variable] as string).trim();
  const address = text.includes('://') ? text : `http://${text}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  // The value is left out: it may hold a password.
  throw new KevError(
    'invalid_option',
    `${variable} is not an HTTP or HTTPS proxy; give one as http://host:port, or unset it`,
  );
}

function firstSet(lowerCaseName: string): string | undefined {
  return [lowerCaseName, lowerCaseName.toUpperCase()].find((name) => process.env[name]?.trim());
}

function isExempt({ hostname, port, protocol }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  const names = [host, hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  const entries = process.env[firstSet('no_proxy') ?? 'no_proxy']?.toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some((entry) => {
    const domain = entry.replace(/^\*?\./, '');
    return entry === '*' || names.some((name) => name === domain || name.endsWith(`.${domain}`));
  });
}
