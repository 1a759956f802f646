import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { SetupError } from '../../core/errors.ts';
import type { HostPort } from '../sandbox/sandbox.ts';

const HOST_AND_PORT = /^(\[[\da-f:.]+\]|[^\s:/@?#*\\]+)(?::(\d{1,5}))?$/i;

/** Reads `host` or `host:port`, giving each host one spelling. */
export function parseHost(text: string): HostPort | undefined {
  const [, name, port = '443'] = HOST_AND_PORT.exec(text.trim()) ?? [];
  const host = name && URL.parse(`http://${name}`)?.hostname.replace(/^\[|[\].]$/g, '');
  return host && Number(port) <= 65535 ? { host, port: Number(port) } : undefined;
}

export function parseHosts(entries: string[]): HostPort[] {
  return entries.map((entry) => {
    const parsed = parseHost(entry);
    if (parsed) return parsed;
    throw new SetupError(
      `${JSON.stringify(entry)} is not a host. Write host or host:port, with no scheme, path or wildcard.`,
    );
  });
}

export function formatHost({ host, port }: HostPort): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Each as `host:port`, in its one spelling. */
export function normalHosts(entries: string[]): string[] {
  return parseHosts(entries).map(formatHost);
}

export function isLoopback({ host }: HostPort): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

export function resolveHost({ host }: HostPort): Promise<LookupAddress[]> {
  return lookup(host, { all: true }).catch(() => []);
}

/** Whether a target, at these addresses, is one of the forbidden listeners. All of this machine's addresses are one. */
export async function isForbidden(
  target: HostPort,
  addresses: LookupAddress[],
  forbidden: HostPort[],
): Promise<boolean> {
  const onPort = forbidden.filter(({ port }) => port === target.port);
  if (onPort.length === 0) return false;
  if (onPort.some(({ host }) => host === target.host)) return true;
  const listeners = (await Promise.all(onPort.map(resolveHost))).flat();
  const machine = addressesOfMachine();
  const barred = listeners.some(({ address }) => machine.check(address, familyOf(address))) ? machine : new BlockList();
  for (const { address } of listeners) barred.addAddress(address, familyOf(address));
  return addresses.some(({ address }) => barred.check(address, familyOf(address)));
}

function addressesOfMachine(): BlockList {
  const list = new BlockList();
  list.addSubnet('127.0.0.0', 8);
  const interfaces = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  for (const address of ['0.0.0.0', '::', '::1', ...interfaces.map((each) => each.address)]) {
    list.addAddress(address, familyOf(address));
  }
  return list;
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}
