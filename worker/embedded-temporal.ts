import type { FastifyInstance } from 'fastify';
import { type EmbeddedTemporal, startEmbeddedTemporal } from '../adapters/temporal/embedded.ts';
import { LOOPBACK } from '../adapters/temporal/free-port.ts';
import { createOwnerLookup } from '../adapters/temporal/relay/socket-owner.mjs';
import type { Config } from '../config/control-schema.ts';
import { SetupError } from '../core/errors.ts';
import { serveTemporalUi } from '../operator/api/temporal-ui/proxy.ts';
import { cannotListen, createServer } from './listeners.ts';

const TAKE_OVER_EVERY_MS = 1000;

/** Only an operator who has chosen to run without a sandbox gets a Temporal without a namespace. */
export async function startOwnTemporal(config: Config, warn: (message: string) => void): Promise<EmbeddedTemporal> {
  const { port, ui, ui_port: uiPort } = config.temporal;
  if (ui && port === uiPort) throw new SetupError(`temporal.port and temporal.ui_port are both ${port}. Change one.`);
  const mustIsolate = config.sandbox.driver !== 'none';
  const embedded = await startEmbeddedTemporal({ dataDir: config.data_dir, port, ui, mustIsolate, warn });
  if (!embedded.isolated)
    warn("Without bubblewrap, this machine's other users can reach the embedded Temporal on its inner ports.");
  return embedded;
}

export function uiUrlOf({ temporal: { address, ui, ui_port: port, ui_url: url } }: Config): string | undefined {
  return url ?? (ui && !address ? `http://${LOOPBACK}:${port}` : undefined);
}

/** Serves the web UI on `temporal.ui_port`, to those who have the API's token. */
export async function startTemporalUi(
  { temporal: { ui_port: port, ui_url: url } }: Config,
  { shared, connectToUi }: Pick<EmbeddedTemporal, 'shared' | 'connectToUi'>,
  token: string,
): Promise<AsyncDisposable> {
  const server: FastifyInstance = createServer({ forceCloseConnections: true });
  const hosts = url ? [new URL(url).host] : [];
  await serveTemporalUi(server, { token, port, hosts, connectToUi, ownerOf: createOwnerLookup() });

  let timer: NodeJS.Timeout | undefined;
  const listen = (): Promise<void> => server.listen({ host: LOOPBACK, port }).then(() => clearInterval(timer));
  await listen().catch((error: unknown) => {
    if (!shared) throw cannotListen(error, { host: LOOPBACK, port }, 'temporal.ui_port');
    // The Control that runs the server has the port, for as long as it runs.
    timer = setInterval(() => listen().catch(() => {}), TAKE_OVER_EVERY_MS);
  });
  return {
    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      await server.close();
    },
  };
}
