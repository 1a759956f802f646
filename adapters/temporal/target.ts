import type { NativeConnectionOptions } from '@temporalio/worker';
import type { Config } from '../../config/control-schema.ts';
import { loginOf, proxyFor } from '../../config/proxy.ts';
import { readSecretFile, type Secrets } from '../../config/secrets.ts';
import { messageOf, ServerDownError, SetupError } from '../../core/errors.ts';
import { asBundle, trustedCertificates } from '../network/certificates.ts';
import { LOOPBACK } from './free-port.ts';

/** The server has answered, and waiting will not change what it said. */
const TLS_MISTAKE = /certificate|altnames|SSL routines|\bssl3?_|tlsv1/i;

export interface TemporalTarget {
  address: string;
  namespace: string;
  /** Turns TLS on, so that the key never travels in the clear. */
  apiKey?: string;
  tls?: { ca?: Buffer; cert?: Buffer; key?: Buffer; serverName?: string };
}

interface TemporalProxy {
  address: string;
  login: { username: string; password: string } | undefined;
}

type ConnectionOptions = Pick<NativeConnectionOptions, 'address' | 'apiKey' | 'tls' | 'metadata'>;

export function temporalTarget(config: Config, secrets: Secrets): TemporalTarget {
  const { namespace, tls } = config.temporal;
  const read = (file: string | undefined): Buffer | undefined => (file ? Buffer.from(readSecretFile(file)) : undefined);
  return {
    address: temporalAddress(config),
    namespace,
    apiKey: secrets.temporalApiKey(),
    tls: tls && {
      ca: read(tls.ca_file),
      cert: read(tls.cert_file),
      key: read(tls.key_file),
      serverName: tls.server_name,
    },
  };
}

/** The options that the client's and the worker's connections share. */
export function connectionOptions({ address, namespace, apiKey, tls }: TemporalTarget): ConnectionOptions {
  // Temporal Cloud routes API-key calls by this header.
  const options = { address, apiKey, metadata: { 'temporal-namespace': namespace } };
  if (!tls && !apiKey) return options;
  const { ca, cert, key, serverName } = tls ?? {};
  // Left to themselves, the two would each look for the authorities somewhere else.
  const serverRootCACertificate = ca ?? Buffer.from(asBundle(trustedCertificates()));
  const clientCertPair = cert && key ? { crt: cert, key } : undefined;
  return { ...options, tls: { serverRootCACertificate, clientCertPair, serverNameOverride: serverName } };
}

/** The operator's proxy, if it applies to this address. gRPC always asks it for a tunnel. */
export function proxyOf({ address }: TemporalTarget): TemporalProxy | undefined {
  const url = URL.parse(`https://${address}`);
  const proxy = url && proxyFor(url);
  if (!proxy) return undefined;
  if (proxy.protocol !== 'http:') {
    throw new SetupError(
      `Temporal's SDK cannot use a proxy whose own URL is https. Add ${url.hostname} to NO_PROXY, or give HTTPS_PROXY an http URL.`,
    );
  }
  return { address: `${proxy.hostname}:${proxy.port || 80}`, login: proxy.username ? loginOf(proxy) : undefined };
}

export function unreachable(target: TemporalTarget, cause: unknown): SetupError {
  const proxy = proxyOf(target);
  const through = proxy ? ` through the proxy ${proxy.address}, as NO_PROXY does not list it` : '';
  return new (TLS_MISTAKE.test(messageOf(cause)) ? SetupError : ServerDownError)(
    `Cannot reach Temporal at ${target.address}${through} (${messageOf(cause).trim()}). ` +
      'Check that Control or your Temporal service is running, and the temporal section of the configuration.',
    { cause },
  );
}

/** With its port. */
export function temporalAddress({ temporal }: Config): string {
  const { address = `${LOOPBACK}:${temporal.port}` } = temporal;
  return /:\d+$/.test(address) ? address : `${address}:7233`;
}
