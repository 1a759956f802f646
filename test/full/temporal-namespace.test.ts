import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { connectWorker } from '../../adapters/temporal/connect-worker.ts';
import { registerSearchAttributes } from '../../adapters/temporal/namespace.ts';
import { eventually } from '../support/eventually.ts';
import { newNamespace } from '../support/namespace.ts';
import { freePort } from '../support/ports.ts';

const TEXT = 1;
const KEYWORD = 2;
const setupError = (message) => ({ name: 'SetupError', message: expect.stringMatching(message) });
const logger = new DefaultLogger('ERROR');
Runtime.install({ logger });

const connections = [];
afterAll(() => Promise.all(connections.map((connection) => connection.close())));

async function connect(target) {
  const client = await connectTemporal(target);
  connections.push(client.connection);
  return client;
}

test('after racing registrations, a workflow can set the attributes at once and be found by each', async () => {
  const target = await newNamespace();
  const clients = await Promise.all([1, 2, 3].map(() => connect(target)));
  const workflowsPath = fileURLToPath(new URL('../temporal/phase-workflow.ts', import.meta.url));
  const workflowBundle = await bundleWorkflowCode({ workflowsPath, logger });
  const connection = await connectWorker(target);
  connections.push(connection);
  const worker = await Worker.create({ connection, namespace: target.namespace, taskQueue: 'q', workflowBundle });

  const registrations = clients.map(registerSearchAttributes);
  const [client] = clients;
  const searchAttributes = { Repo: ['acme/shop'], Issue: ['acme/shop#1'], Agent: ['pi'] };
  await worker.runUntil(async () => {
    await Promise.any(registrations);
    await client.workflow.execute('finish', { workflowId: 'w', taskQueue: 'q', searchAttributes });
  });
  await Promise.all(registrations);

  const { events } = await client.workflow.getHandle('w').fetchHistory();
  expect(events.filter((event) => event.workflowTaskFailedEventAttributes)).toEqual([]);
  const query = 'Repo = "acme/shop" AND Issue = "acme/shop#1" AND Agent = "pi" AND Phase = "done"';
  await eventually(async () => expect((await client.workflow.count(query)).count).toBe(1));
});

test('an attribute of another type is reported', async () => {
  const { address, namespace } = await newNamespace();
  const client = await connect({ address, namespace });
  await client.connection.operatorService.addSearchAttributes({ namespace, searchAttributes: { Phase: TEXT } });
  await expect(registerSearchAttributes(client)).rejects.toMatchObject(setupError(/Phase .* not a Keyword/));
});

test('a namespace with no room for more attributes is reported', async () => {
  const { address, namespace } = await newNamespace();
  const client = await connect({ address, namespace });
  const searchAttributes = Object.fromEntries([...'ABCDEFGH'].map((name) => [`Theirs${name}`, KEYWORD]));
  await client.connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
  await expect(registerSearchAttributes(client)).rejects.toMatchObject(setupError(/more than 10[\s\S]*--name Phase/));
});

test.each([connectTemporal, connectWorker])('%p says what is wrong with its target', async (connectTo) => {
  const { address } = await newNamespace();
  await expect(connectTo({ address, namespace: 'absent' })).rejects.toMatchObject(
    setupError(/no namespace "absent".*temporal\.namespace/),
  );
  const nobody = `127.0.0.1:${await freePort()}`;
  await expect(connectTo({ address: nobody, namespace: 'default' })).rejects.toMatchObject(
    setupError(`Cannot reach Temporal at ${nobody}.*ECONNREFUSED`),
  );
});
