// Jest's global set-up: one in-memory Temporal for all test files, each of which takes a namespace in it.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dynamicConfig, serverCommand } from '../../adapters/temporal/server-command.ts';
import { workflowBundle } from '../../worker/workflow-bundle.ts';
import { freePort } from './ports.ts';

// Standard input closes however Jest ends, so the server never outlives it.
const UNTIL_INPUT_ENDS = 'trap "" INT TERM; "$@" & read -r _; kill -9 $! && wait';

export default async function startSharedTemporal() {
  const ports = { grpc: await freePort(), http: await freePort(), metrics: await freePort() };
  const settings = dynamicConfig({
    'system.namespaceCacheRefreshInterval': '200ms',
    // Tests make namespaces and poll listings far faster than the defaults allow.
    'frontend.namespaceRPS.namespaceReplicationInducingAPIs': 1000,
    'frontend.rps.namespaceReplicationInducingAPIs': 1000,
    'frontend.namespaceRPS.visibility': 1000,
  });
  const command = [...serverCommand(ports), ...settings, '--log-level', 'never'];
  const server = spawn('/bin/sh', ['-c', UNTIL_INPUT_ENDS, 'shared-temporal', ...command], {
    // Fewer garbage collections leave more of the processor to the tests.
    env: { PATH: process.env.PATH, GOGC: '400', GOMEMLIMIT: '1500MiB' },
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  const closed = once(server, 'close');
  globalThis.stopSharedTemporal = () => {
    server.stdin.end();
    return closed;
  };
  // Nothing waits here for the server to come up: `newNamespace` does, so other tests start at once.
  process.env.TEST_TEMPORAL_ADDRESS = `127.0.0.1:${ports.grpc}`;

  // Workflows that do not bundle fail the tests that need them, with the reason, and no others.
  await workflowBundle().catch(() => {});
}
