import { NativeConnection } from '@temporalio/worker';
import { connectTemporal } from './connect.ts';
import { connectionOptions, proxyOf, type TemporalTarget, unreachable } from './target.ts';

export async function connectWorker(target: TemporalTarget): Promise<NativeConnection> {
  // The client names the cause of a failure, where the native connection reports only a transport error.
  await (await connectTemporal(target)).connection.close();
  const proxy = proxyOf(target);
  try {
    return await NativeConnection.connect({
      ...connectionOptions(target),
      proxy: proxy && { type: 'http-connect', targetHost: proxy.address, basicAuth: proxy.login },
    });
  } catch (error) {
    throw unreachable(target, error);
  }
}
