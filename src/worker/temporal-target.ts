import { LOOPBACK } from '../adapters/temporal/free-port.ts';
import type { TemporalTarget } from '../adapters/temporal/target.ts';
import type { Config } from '../config/control-schema.ts';
import { readSecretFile, type Secrets } from '../config/secrets.ts';

export function temporalTarget({ temporal }: Config, secrets: Secrets): TemporalTarget {
  const { address = `${LOOPBACK}:${temporal.port}`, namespace, tls } = temporal;
  const read = (file: string | undefined): Buffer | undefined => (file ? Buffer.from(readSecretFile(file)) : undefined);
  return {
    address: /:\d+$/.test(address) ? address : `${address}:7233`,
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
