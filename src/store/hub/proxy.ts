import { KevError } from '../../core/errors.js';

// undici's own reader of these variables prints a warning, and does not take "example.com" to cover its subdomains.

/** The proxy that the usual variables give for `target`, if any. */
export function proxyFor(target: URL): URL | undefined {
  const variable = firstSet(`${target.protocol.slice(0, -1)}_proxy`) ?? firstSet('all_proxy');
  if (!variable || isExempt(target)) return undefined;
  const text = (process.env[variable] as string).trim();
  const address = text.includes('://') ? text : `http://${text}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  // The value is left out: it may hold a password.
  throw new KevError(
    'invalid_option',
    `${variable} is no HTTP or HTTPS proxy; give one as http://host:port, or unset it`,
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
