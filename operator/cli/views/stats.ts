import type { z } from 'zod';
import type { Stats } from '../../../core/stats.ts';
import { formatCount, plural, unitFor } from '../../../core/wording/text.ts';
import type { stats } from '../../operations/stats.ts';
import { dollars, headings, paint, table } from '../output.ts';

type Report = z.output<typeof stats.output>;

export function describeStats({ days, total, repos, agents, models }: Report): string[] {
  if (total.started === 0) return [`No Issue has started in the last ${plural(days, 'day')}.`];
  const row = (name: string, of: Stats): string[] => [
    paint(name),
    ...[
      of.started,
      of.merged,
      of.mergedWithoutRepair,
      of.closedUnmerged,
      of.answered,
      of.leftToPerson,
      of.underWay,
    ].map(formatCount),
    duration(of.secondsToPullRequest),
    duration(of.secondsToMerge),
    dollars(of.costPerMergeUsd),
  ];
  const group = (title: string, rows: Report['repos']): string[][] => [
    headings(title),
    ...rows.map((each) => row(`  ${each.name}`, each)),
  ];
  const names = [
    'STARTED',
    'MERGED',
    'NO REPAIR',
    'CLOSED',
    'ANSWERED',
    'LEFT',
    'UNDER WAY',
    'TO PR',
    'TO MERGE',
    'COST/MERGE',
  ];
  const reasons = total.reasons.map(({ reason, issues }) => [`  ${formatCount(issues)}`, reason]);
  return [
    ...table([
      headings(`LAST ${plural(days, 'day').toUpperCase()}`, ...names),
      row('All', total),
      ...group('Repository', repos),
      ...group('Agent', agents),
      ...group('Model', models),
    ]),
    '',
    'LEFT: stopped, or needs a person now. The times are medians. COST/MERGE includes the work that was not merged.',
    ...(reasons.length > 0 ? ['', paint('Why Issues needed a person', 'bold'), ...table(reasons)] : []),
  ];
}

function duration(seconds: number | null): string {
  if (seconds === null) return '-';
  const [unit, size] = unitFor(seconds * 1000);
  return `${Number(((seconds * 1000) / size).toFixed(1))}${unit}`;
}
