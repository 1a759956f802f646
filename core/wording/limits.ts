import type { LimitMet, SandboxLimits } from '../limits.ts';
import { formatCount } from './text.ts';

const UNITS = {
  memory_mb: 'MB of memory',
  tmp_mb: 'MB in /tmp',
  disk_mb: 'MB of disk',
  processes: 'processes and threads',
};

export function describeLimits(limits: SandboxLimits & { cgroup: boolean }): string {
  const settings = ['memory_mb', 'tmp_mb', 'disk_mb', 'processes'] as const;
  const amounts = settings.map((setting) => `${formatCount(limits[setting])} ${UNITS[setting]}`);
  return `at most ${amounts.join(', ')} (${limits.cgroup ? 'in a cgroup' : 'watched, with no cgroup'})`;
}

/** Follows the name of what ran, as in "npm test was stopped…". */
export function stoppedAt({ setting, value }: LimitMet): string {
  const amount = formatCount(value);
  if (setting === 'min_free_mb')
    return `was stopped for filling the host's disk, which must keep ${amount} MB free (host.min_free_mb)`;
  return `was stopped at the sandbox's limit of ${amount} ${UNITS[setting]} (sandbox.limits.${setting})`;
}

export function adviceAt({ setting }: LimitMet): string {
  return setting === 'min_free_mb'
    ? 'It must write less, or the operator must free some disk.'
    : `It must use less, or the operator must raise sandbox.limits.${setting}.`;
}
