import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { isPortFree, LOOPBACK } from '../../adapters/temporal/free-port.ts';

// Both ranges lie below the ports that the system hands to clients and to listen(0).
const FIRST_PORT = 12_000;
const COUNT = 10_000;

/**
 * A loopback port that stays this process's own, also while nothing listens on it. The claim is a listener on a twin
 * port: other test processes see it, and it ends with the process.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = FIRST_PORT + randomInt(COUNT);
    const claim = createServer((socket) => socket.destroy()).listen(port + COUNT, LOOPBACK);
    try {
      await once(claim.unref(), 'listening');
    } catch (error) {
      if (error.code === 'EADDRINUSE') continue;
      throw error;
    }
    if (await isPortFree(port)) return port;
    claim.close();
  }
}
