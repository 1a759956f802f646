import { Client, Connection } from '@temporalio/client';
import { askScheduler } from '../../operator/operations/ask-scheduler.ts';
import { freePort } from '../support/ports.ts';

test('a question to the scheduler is given up while the client still waits to try it again', async () => {
  // Like the client's retries after a refusal, this never ends by itself and ignores a cancel.
  const stuck = () => ({
    start() {},
    sendMessage() {},
    sendMessageWithContext() {},
    startRead() {},
    halfClose() {},
    cancelWithStatus() {},
  });
  const connection = Connection.lazy({ address: `127.0.0.1:${await freePort()}`, interceptors: [stuck] });

  expect(await askScheduler({ temporal: new Client({ connection }) }, 'status')).toBeUndefined();

  await connection.close();
});
