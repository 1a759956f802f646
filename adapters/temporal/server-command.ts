import { z } from 'zod';
import { LOOPBACK } from './free-port.ts';

export const serverPorts = z.object({
  grpc: z.int(),
  /** Absent for a server without the web UI. */
  ui: z.int().optional(),
  /** The UI's loopback address, if not the usual one. */
  uiHost: z.string().optional(),
  http: z.int(),
  metrics: z.int(),
});
export type ServerPorts = z.output<typeof serverPorts>;

export function dynamicConfig(values: Record<string, unknown>): string[] {
  return Object.entries(values).flatMap(([key, value]) => [
    '--dynamic-config-value',
    `${key}=${JSON.stringify(value)}`,
  ]);
}

/** A development server on loopback that reads none of the user's Temporal settings and calls nobody. */
export function serverCommand(
  { grpc, ui, uiHost = LOOPBACK, http, metrics }: ServerPorts,
  program = 'temporal',
): string[] {
  return [
    ...[program, 'server', 'start-dev', '--ip', LOOPBACK, '--port', String(grpc)],
    ...['--http-port', String(http), '--metrics-port', String(metrics)],
    ...(ui === undefined ? ['--headless'] : ['--ui-ip', uiHost, '--ui-port', String(ui)]),
    ...['--disable-config-file', '--disable-config-env'],
    ...dynamicConfig({
      'frontend.enableServerVersionCheck': false,
      // Its HTTP API cannot be left out, and would take signals from any page in the operator's browser.
      'frontend.httpAllowedHosts': ['none.invalid'],
      // One process gains nothing from partitions, and one partition nearly doubles its throughput.
      'matching.numTaskqueueReadPartitions': 1,
      'matching.numTaskqueueWritePartitions': 1,
      // One repository's backlog must not keep another's tasks waiting. Tasks from before fairness are still handed out.
      'matching.enableFairness': true,
      'matching.enableMigration': true,
      // An activity reaches the worker with the reply to its workflow task.
      'system.enableActivityEagerExecution': true,
    }),
  ];
}
