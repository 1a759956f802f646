import { join } from 'node:path';
import type { Policy } from '../../config/policy.ts';
import type { LimitMet } from '../../core/limits.ts';
import { SERVICE_LOGS } from '../../core/wording/checks.ts';
import type { OpenSandbox, SandboxProcess, SpawnOptions } from '../sandbox/sandbox.ts';
import { PROGRAMS } from './checkout.ts';
import { type ServiceEvent, type ServicesRequest, serviceEvent } from './requests.ts';

const MAX_STRAY_OUTPUT = 16 * 1024;

export interface StartedServices {
  /** Its standard streams are the program's. */
  child: SandboxProcess;
  /** Waits until the next service, in the policy's order, is ready or has failed. */
  next(): Promise<Omit<ServiceEvent, 'name'> & { limitMet?: LimitMet | undefined }>;
}

/** Starts a sandbox that runs the services, and then the program. Without a program, it waits for commands. */
export function spawnWithServices(
  sandbox: OpenSandbox,
  services: Policy['services'],
  program: string[] | undefined,
  options: SpawnOptions,
): StartedServices {
  const request: ServicesRequest = {
    services: Object.entries(services).map(([name, service]) => {
      return { name, ...service, logFile: join(sandbox.home, SERVICE_LOGS, `${name}.log`) };
    }),
    program: program?.map((word) => (word === process.execPath ? null : word)),
  };
  const child = sandbox.spawn([process.execPath, join(sandbox.pathOf(PROGRAMS), 'services.mjs')], {
    ...options,
    env: { ...options.env, CONTROL_SERVICES: JSON.stringify(request) },
    mounts: [...(options.mounts ?? []), PROGRAMS],
  });
  child.stderr.setEncoding('utf8');
  let unread = '';

  // Reads no further than it must, as what follows the last service is the program's.
  async function next(): ReturnType<StartedServices['next']> {
    const chunks = child.stderr.iterator({ destroyOnReturn: false });
    let stray = '';
    try {
      for (;;) {
        const [line = '', ...rest] = unread.split('\n');
        if (rest.length > 0) {
          unread = rest.join('\n');
          if (line.startsWith('{"name"')) return serviceEvent.parse(JSON.parse(line));
          stray = `${stray}${line}\n`.slice(-MAX_STRAY_OUTPUT);
          continue;
        }
        const { done, value } = await chunks.next();
        if (done) {
          const exitCode = (await child.exited) ?? 137;
          return { isReady: false, exitCode, limitMet: child.limitMet, output: stray + unread };
        }
        unread += value;
      }
    } finally {
      await chunks.return?.();
    }
  }
  return { child, next };
}
