import { BlockList, isIP } from 'node:net';
import { attempt } from 'es-toolkit';
import { SetupError } from '../core/errors.ts';

export const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY', 'all_proxy', 'ALL_PROXY'];
/** A proxy's loopback is not this host's, so these never go to one. */
const LOOPBACK = ['localhost', '127.0.0.1', '127.0.0.0/8', '::1'];

/** The host has no brackets and no final dot. */
export function hostOf(url: URL): { host: string; port: number } {
  const port = Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
  return { host: url.hostname.replace(/^\[|[\].]$/g, ''), port };
}

/** The proxy that the environment names for a URL. Every client asks here, since their own readings differ. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  const { host, port } = hostOf(url);
  if (exemptHosts(env).some((entry) => covers(entry, host, String(port)))) return undefined;
  return namedProxy(url.protocol === 'https:' ? 'https' : 'http', env);
}

/** A SOCKS proxy counts as none: it is passed on to git, and no other client can use it. */
export function namedProxy(scheme: 'http' | 'https', env: NodeJS.ProcessEnv = process.env): URL | undefined {
  const name = [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`].find((each) => env[each]?.trim());
  if (!name) return undefined;
  const url = parseProxy(env[name] ?? '');
  if (url?.protocol.startsWith('socks')) return undefined;
  if (url && /^https?:$/.test(url.protocol) && url.pathname === '/' && !url.hash && !url.search && loginOf(url))
    return url;
  // The value is not quoted, as it may hold a password.
  throw new SetupError(
    `${name} is not the URL of an HTTP proxy. Write http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with punctuation in the password percent-encoded.`,
  );
}

export function parseProxy(value: string): URL | null {
  return URL.parse(value.includes('://') ? value : `http://${value.trim()}`);
}

/** Undefined when the percent-encoding is broken. */
export function loginOf({ username, password }: URL): { username: string; password: string } | undefined {
  const decode = () => ({ username: decodeURIComponent(username), password: decodeURIComponent(password) });
  return attempt(decode)[1] ?? undefined;
}

/** The entries of NO_PROXY, and loopback. */
export function exemptHosts(env: NodeJS.ProcessEnv = process.env): string[] {
  const listed = (env.no_proxy || env.NO_PROXY || '').toLowerCase().split(/[\s,]+/);
  if (listed.includes('*')) return ['*'];
  return [...LOOPBACK, ...listed.filter(Boolean).map((entry) => entry.replace(/^\*\./, '.'))];
}

/** As curl reads an entry: a domain with its subdomains, an address or a range. It may also name a port. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== port) return false;
  if (!isIP(host)) return `.${host}`.endsWith(`.${name.replace(/^\.|\.$/g, '')}`);

  const [address = '', bits] = name.split('/');
  const [family, size] = isIP(host) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (isIP(address) !== isIP(host) || !/^\d+$/.test(bits ?? '0') || Number(bits) > size) return false;
  const range = new BlockList();
  range.addSubnet(address, Number(bits ?? size), family);
  return range.check(host, family);
}
