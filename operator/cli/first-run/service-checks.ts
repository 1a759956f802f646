import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatHost } from '../../../adapters/gateway/host-rules.ts';
import { connectTemporal } from '../../../adapters/temporal/connect.ts';
import { temporalFolder } from '../../../adapters/temporal/embedded.ts';
import { isPortFree } from '../../../adapters/temporal/free-port.ts';
import { identify } from '../../../adapters/temporal/process-identity.ts';
import { PID_FILE } from '../../../adapters/temporal/server-process.ts';
import { chooseProgram } from '../../../adapters/temporal/server-version.ts';
import { temporalTarget } from '../../../adapters/temporal/target.ts';
import type { Config } from '../../../config/control-schema.ts';
import type { Secrets } from '../../../config/secrets.ts';
import { type CheckResult, check, type Finding, fail, ok } from './findings.ts';
import { versionOf } from './machine-checks.ts';

const HEALTH_WITHIN_MS = 10_000;

export function checkTemporal(config: Config, secrets: Secrets): Promise<Finding>[] {
  const reach = async (): Promise<CheckResult> => {
    const target = temporalTarget(config, secrets);
    await (await connectTemporal(target)).connection.close();
    return ok(`${target.address} answers, with the namespace "${target.namespace}"`);
  };
  const correct = 'Correct the temporal section, or remove temporal.address to use the embedded one.';
  if (config.temporal.address) return [check('temporal', correct, reach)];
  const install = 'Install the Temporal CLI, as https://docs.temporal.io/cli describes, and put it on the PATH.';
  return [
    check('temporal', install, async () => {
      // The first on PATH is the one that the operator types.
      await versionOf('temporal');
      const { path, version } = await chooseProgram(temporalFolder(config.data_dir));
      return ok(`embedded, with Server ${version} from ${path}`);
    }),
    check('temporal ports', 'Change temporal.port or temporal.ui_port.', () => embeddedPorts(config, reach)),
  ];
}

async function embeddedPorts({ temporal, data_dir }: Config, reach: () => Promise<CheckResult>): Promise<CheckResult> {
  const { port, ui_port } = temporal;
  if (port === ui_port) return fail(`Both are ${port}`, 'Change temporal.port or temporal.ui_port.');
  const isFree = await isPortFree(port);
  if (!isFree && (await embeddedServerRuns(data_dir))) {
    await reach();
    return ok(`this Control's Temporal is running on ${port}`);
  }
  if (!isFree) return inUse(port, 'temporal.port');
  if (!temporal.ui) return ok(`${port} is free`);
  return (await isPortFree(ui_port)) ? ok(`${port} and ${ui_port} are free`) : inUse(ui_port, 'temporal.ui_port');
}

function embeddedServerRuns(dataDir: string): Promise<boolean> {
  return readFile(join(temporalFolder(dataDir), PID_FILE), 'utf8')
    .then((pid) => identify(Number(pid)))
    .then(Boolean, () => false);
}

export function checkListeners({ listen }: Config): Promise<Finding>[] {
  const { webhooks, api } = listen;
  return Object.entries({ webhooks, api }).map(([name, { host, port }]) => {
    const key = `listen.${name}`;
    return check(key, `Change ${key}.`, async () => {
      const address = formatHost({ host, port });
      if (port !== 0 && webhooks.port === api.port && webhooks.host === api.host) {
        return fail(`Both listeners are at ${address}`, 'Change one.');
      }
      if (await isPortFree(port, host)) return ok(`${address} is free`);
      return (await isControl(address)) ? ok(`a Control is running at ${address}`) : inUse(port, key);
    });
  });
}

export function isControl(address: string, route = 'healthz'): Promise<boolean> {
  return fetch(`http://${address}/${route}`, { redirect: 'manual', signal: AbortSignal.timeout(HEALTH_WITHIN_MS) })
    .then(async (reply) => ((await reply.json()) as { ok?: unknown }).ok === true)
    .catch(() => false);
}

function inUse(port: number, key: string): CheckResult {
  return fail(`Port ${port} is in use by another program`, `Stop that program, or change ${key}.`);
}
