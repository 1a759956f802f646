import { type TemporalTarget, temporalAddress } from '../adapters/temporal/target.ts';
import type { Config } from '../config/control-schema.ts';
import { readSecretFile, type Secrets } from '../config/secrets.ts';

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
