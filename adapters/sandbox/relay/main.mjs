// Runs inside the sandbox: opens the ports that lead to the gateway, then runs the command and ends as it does.
// It is JavaScript because it starts for every command, and stripping types would double the time that takes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { namesRefusedLoopbackRegistry } from './loopback-registry.mjs';
import { createRelay, createTunnel } from './relay.mjs';

/** @type {import('../sandbox.ts').RelaySettings} */
const relay = JSON.parse(process.env.RELAY_SETTINGS ?? '');
const [program = '', ...args] = process.argv.slice(2);
// An agent that tidies up with `pkill node` should not cut off its own network.
process.title = 'control-relay';

await once(createRelay(relay.socketPath).listen(relay.port, '127.0.0.1'), 'listening');
// A port below 1024 cannot be opened here. Such a host is still reached through the proxy.
await Promise.allSettled(
  relay.loopbackHosts.map((target) => {
    const address = target.host === 'localhost' ? '127.0.0.1' : target.host;
    return once(createTunnel(relay.socketPath, target).listen(target.port, address), 'listening');
  }),
);

// Without NO_PROXY npm asks the gateway, which can then name the registry that it refuses.
if (namesRefusedLoopbackRegistry(relay.loopbackHosts))
  for (const name of ['NO_PROXY', 'no_proxy']) delete relay.env[name];

// Node makes these non-blocking when it first opens them, which `pipe` does, and the command shares them. Opened
// before the spawn, they are made blocking again.
void [process.stdout, process.stderr];
spawn(program, args, { env: relay.env, stdio: 'inherit' })
  .on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code))
  .on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
    const missing = error.code === 'ENOENT';
    process.stderr.write(`sandbox: ${program}: ${missing ? 'not found' : error.message}\n`, () =>
      process.exit(missing ? 127 : 126),
    );
  });
