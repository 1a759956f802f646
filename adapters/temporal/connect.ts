import { Client, Connection } from '@temporalio/client';
import { SetupError } from '../../core/errors.ts';
import { hasStatus, NOT_FOUND, PERMISSION_DENIED, UNAUTHENTICATED } from './grpc-status.ts';
import { connectionOptions, proxyOf, type TemporalTarget, unreachable } from './target.ts';

const FIRST_CALL_MS = 10_000;
// gRPC's own pause between reconnections grows to two minutes, long after a restarted server is back.
const CHANNEL_ARGS = {
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 1000,
  // By gRPC's own reading of the variables, even the embedded server would be sought through a proxy.
  'grpc.enable_http_proxy': 0,
};

/** A client for a namespace that has answered. Close it with `client.connection.close()`. */
export async function connectTemporal(target: TemporalTarget): Promise<Client> {
  await describeNamespace(target).catch((error: unknown) => Promise.reject(explain(target, error)));
  return new Client({ connection: open(target), namespace: target.namespace });
}

function open(target: TemporalTarget, interceptors?: []): Connection {
  const options = { ...connectionOptions(target), channelArgs: CHANNEL_ARGS, interceptors };
  const proxy = proxyOf(target);
  if (!proxy) return Connection.lazy(options);
  const channelArgs = {
    ...CHANNEL_ARGS,
    'grpc.default_authority': target.address,
    'grpc.http_connect_target': `dns:${target.address}`,
    ...(proxy.login && { 'grpc.http_connect_creds': `${proxy.login.username}:${proxy.login.password}` }),
  };
  return Connection.lazy({ ...options, address: proxy.address, channelArgs });
}

/** Without the SDK's retries, a refused connection or certificate is reported at once and as itself. */
async function describeNamespace(target: TemporalTarget): Promise<void> {
  const connection = open(target, []);
  const describe = (): Promise<unknown> =>
    connection.workflowService.describeNamespace({ namespace: target.namespace });
  await connection.withDeadline(Date.now() + FIRST_CALL_MS, describe).finally(() => connection.close());
}

function explain(target: TemporalTarget, cause: unknown): SetupError {
  const { address, namespace } = target;
  if (hasStatus(cause, NOT_FOUND)) {
    return new SetupError(
      `Temporal at ${address} has no namespace "${namespace}". Correct temporal.namespace, or run: ` +
        `temporal operator namespace create --address ${address} --namespace ${namespace} --retention 30d`,
      { cause },
    );
  }
  if (hasStatus(cause, UNAUTHENTICATED, PERMISSION_DENIED)) {
    return new SetupError(
      `Temporal at ${address} refused access to the namespace "${namespace}". ` +
        'Check temporal.namespace, and the API key or temporal.tls.',
      { cause },
    );
  }
  return unreachable(target, cause);
}
