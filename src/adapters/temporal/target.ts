import type { TLSConfig } from '@temporalio/client';
import { messageOf, SetupError } from '../../core/errors.ts';

export interface TemporalTarget {
  address: string;
  namespace: string;
  /** Turns TLS on, so that the key never travels in the clear. */
  apiKey?: string;
  tls?: true | { ca?: Buffer; cert?: Buffer; key?: Buffer; serverName?: string };
}

interface ConnectionOptions {
  address: string;
  apiKey?: string;
  tls?: true | TLSConfig;
  metadata: Record<string, string>;
}

/** The options that the client's and the worker's connections share. */
export function connectionOptions({ address, namespace, apiKey, tls }: TemporalTarget): ConnectionOptions {
  // Temporal Cloud routes API-key calls by this header.
  const options = { address, apiKey, metadata: { 'temporal-namespace': namespace } };
  if (typeof tls !== 'object') return { ...options, tls };
  const clientCertPair = tls.cert && tls.key ? { crt: tls.cert, key: tls.key } : undefined;
  return { ...options, tls: { serverRootCACertificate: tls.ca, clientCertPair, serverNameOverride: tls.serverName } };
}

export function unreachable({ address }: TemporalTarget, cause: unknown): SetupError {
  return new SetupError(
    `Cannot reach Temporal at ${address} (${messageOf(cause).trim()}). ` +
      'Check that Control or your Temporal service is running, and the temporal section of the configuration.',
    { cause },
  );
}
