import { Counter, Gauge, Registry } from 'prom-client';
import { isPassing, PHASES } from '../../core/messages.ts';
import type { Figures } from '../operations/figures.ts';

type Samples = number | undefined | [labels: Record<string, string>, value: number][];

export async function renderMetrics(figures: Figures): Promise<{ type: string; text: string }> {
  const { issues, queue, today, outcomes, quotas, repoOutages } = figures;
  const registry = new Registry();

  /** A figure that is not known has no sample: a zero would be wrong. */
  function add(name: string, help: string, given: Samples): void {
    const samples: Samples = typeof given === 'number' ? [[{}, given]] : given;
    if (!samples?.[0]) return;
    const options = { name: `control_${name}`, help, labelNames: Object.keys(samples[0][0]), registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, value);
  }

  const count = (phase: string): number => issues.filter((issue) => issue.phase === phase).length;
  const waits = issues.flatMap(({ phase, since }) =>
    phase === 'queued' && since ? Date.now() - Date.parse(since) : [],
  );
  const byHost = (figure: 'running' | 'capacity'): Samples =>
    queue?.hosts.map((host) => [{ host: host.name }, host[figure]]);
  const byQuota = (figure: 'limit' | 'remaining'): Samples =>
    Object.entries(quotas).map(([quota, level]) => [{ quota }, level[figure]]);

  add('scheduler_up', 'Whether the scheduler answered, which needs a worker', queue ? 1 : 0);
  add('queue_depth', 'Sessions that wait for a slot', queue?.waiting);
  add('queue_oldest_wait_seconds', 'How long the Issue queued longest has waited', Math.max(0, ...waits) / 1000);
  add('queue_paused', 'Whether the operator has paused the whole queue', queue && Number(queue.paused));
  const reposDown = Object.values(repoOutages).filter(Boolean).length;
  add(
    'outages',
    'Repositories, endpoints, hosts and budgets that are unavailable',
    queue && queue.outages.length + reposDown,
  );
  add(
    'repository_outage',
    'Whether a repository hangs, fails or refuses Control',
    Object.entries(repoOutages).map(([repo, isDown]) => [{ repo }, Number(isDown)]),
  );
  add('sessions_running', 'Sessions that hold a slot', byHost('running'));
  add('sessions_capacity', 'How many sessions a host takes', byHost('capacity'));
  add('slots_granted_total', 'Slots that the scheduler has granted', queue?.grants);
  add('tokens_today', 'Tokens spent since midnight UTC', today.tokens);
  add('cost_today_dollars', 'Their cost, for the models that have a price', today.cost);
  add(
    'issues',
    'Issues in each phase',
    PHASES.map((phase) => [{ phase }, count(phase)]),
  );
  add(
    'outcomes_total',
    'How often an Issue has entered the phase in-review, needs-you, stopped or done',
    PHASES.filter((phase) => !isPassing(phase)).map((phase) => [{ phase }, outcomes[phase] ?? 0]),
  );
  add('github_quota_remaining', "Requests left of GitHub's hourly quota, as last seen", byQuota('remaining'));
  add('github_quota_limit', "GitHub's hourly quota", byQuota('limit'));
  return { type: registry.contentType, text: await registry.metrics() };
}
