import { resolve } from 'node:path';
import { formatHost } from '../../../adapters/gateway/host-rules.ts';
import { findRunning } from '../../../adapters/store/running.ts';
import { type Changes, changesBetween, digestsOf } from '../../../config/changes.ts';
import type { Config } from '../../../config/control-schema.ts';
import { type CheckResult, type Finding, ok, warn } from './findings.ts';
import { isControl } from './service-checks.ts';

const NAME = 'settings';

/** One finding for each process that runs on this `data_dir`, and none while Control is down. */
export async function checkSettingsInForce(config: Config, file: string): Promise<Finding[]> {
  const running = await findRunning(config.data_dir, resolve(file));
  const wanted = digestsOf(config);
  if (running.length > 0)
    return running.map(({ name, digests }) => ({ name: NAME, ...judge(name, file, changesBetween(digests, wanted)) }));

  const address = formatHost(config.listen.api);
  // One that is still starting has no note yet.
  if (!(await isControl(address, 'readyz'))) return [];
  const detail = `The Control at ${address} has another data_dir or version, so its settings cannot be compared`;
  return [{ name: NAME, ...warn(detail, `If it is to run with ${file}, restart it.`) }];
}

function judge(name: string, file: string, { reloaded, needRestart }: Changes): CheckResult {
  const changed = [...reloaded, ...needRestart];
  if (changed.length === 0) return ok(`the running Control (${name}) has those of ${file} in force`);
  const detail = `The running Control (${name}) has older settings than ${file}: ${changed.join(', ')}`;
  if (reloaded.length === 0) return warn(detail, 'Restart Control.');
  const rest = needRestart.length > 0 ? ` Restart Control for ${needRestart.join(', ')}.` : '';
  return warn(detail, `Run "agent-control reload".${rest}`);
}
