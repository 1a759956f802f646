import { randomUUID } from 'node:crypto';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { eventually } from './eventually.ts';

/** An empty namespace on the shared Temporal, without Control's search attributes. */
export async function newNamespace(): Promise<{ address: string; namespace: string }> {
  const address = process.env.TEST_TEMPORAL_ADDRESS;
  const namespace = `test-${randomUUID()}`;
  const client = await eventually(() => connectTemporal({ address, namespace: 'default' }));
  try {
    await client.workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: { seconds: 86_400 },
    });
  } finally {
    await client.connection.close();
  }
  return { address, namespace };
}
