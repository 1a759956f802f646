import type { z } from 'zod';
import { formatCount } from '../../../core/wording/text.ts';
import { checks } from '../../operations/checks.ts';
import { outcomeCheck, outcomeShow, route } from '../../operations/contract.ts';
import { explain } from '../../operations/explain.ts';
import type { Operation } from '../../operations/operation.ts';
import { about, spend } from '../../operations/overview.ts';
import { providersList, providersResolve } from '../../operations/providers.ts';
import { queue } from '../../operations/queue.ts';
import { stats } from '../../operations/stats.ts';
import { dollars, fieldList, headings, paint, table } from '../output.ts';
import { describeChecks } from './change.ts';
import { describeExplanation } from './explanation.ts';
import { describeOutcome, describePlanCheck, describeRoute } from './outcomes.ts';
import { describeProviders, describeResolution } from './providers.ts';
import { describeStats } from './stats.ts';

type View = [Operation, (output: never) => string[]];

function view<Output extends z.ZodObject>(
  operation: Operation<z.ZodObject, Output>,
  lines: (output: z.output<Output>) => string[],
): View {
  return [operation, lines];
}

const VIEWS = new Map([
  view(explain, describeExplanation),
  view(checks, describeChecks),
  view(stats, describeStats),
  view(route, describeRoute),
  view(outcomeCheck, describePlanCheck),
  view(outcomeShow, describeOutcome),
  view(providersList, describeProviders),
  view(providersResolve, describeResolution),
  view(queue, ({ limits, paused, pausedRepos, outages, hosts, running, waiting, note }) => [
    `${running.length} of ${limits.sessions} slots in use, ${formatCount(waiting)} waiting.`,
    ...fieldList([
      ['Paused', [...(paused ? ['the queue'] : []), ...pausedRepos].join(', ')],
      ...outages.map(({ reason }): [string, string] => ['Outage', reason]),
      ['Note', note],
    ]),
    '',
    ...table([
      headings('HOST', 'SESSIONS', 'STATE', 'ISSUES'),
      ...hosts.map(({ name, running: count, capacity, drained }) => [
        paint(name),
        `${count} of ${capacity}`,
        drained ? 'drained' : 'working',
        paint(running.flatMap(({ host, issue }) => (host === name ? issue : [])).join(', ')),
      ]),
    ]),
  ]),
  view(spend, ({ days }) =>
    table([
      headings('DAY', 'TOKENS', 'COST'),
      ...days.map(({ day, tokens, cost }) => [day, formatCount(tokens), dollars(cost)]),
    ]),
  ),
  view(about, ({ repos, agents, defaultAgent, workflowsUrl }) =>
    fieldList([
      ['Repositories', repos.join(', ')],
      ['Agents', agents.map((name) => (name === defaultAgent ? `${name} (default)` : name)).join(', ')],
      ['Temporal', workflowsUrl],
    ]),
  ),
]);

/** An operation's answer, for a person. One with no view of its own says it in `message`. */
export function describe(operation: Operation, output: Record<string, unknown>): string[] {
  return VIEWS.get(operation)?.(output as never) ?? [paint(String(output.message))];
}
