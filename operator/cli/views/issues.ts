import type { Phase } from '../../../core/messages.ts';
import type { Receipt } from '../../../core/pull/receipt.ts';
import { formatCount, oneLine, plural, unitFor } from '../../../core/wording/text.ts';
import type { IssueView, StatusPage } from '../../operations/status.ts';
import { dollars, fieldList, headings, paint, type Style, table } from '../output.ts';

const COLOURS: Record<Phase, Style> = {
  blocked: 'dim',
  queued: 'dim',
  working: 'cyan',
  verifying: 'cyan',
  'in-review': 'magenta',
  merging: 'cyan',
  'needs-you': 'yellow',
  stopped: 'red',
  done: 'green',
};

function ageOf(time: string | null | undefined): string {
  if (!time) return '-';
  const ms = Math.max(0, Date.now() - Date.parse(time));
  const [unit, size] = unitFor(ms);
  return `${Math.floor(ms / size)}${unit}`;
}

export function phaseOf({ phase }: { phase: Phase }): string {
  return paint(phase, COLOURS[phase]);
}

export function describeOutages({ outages }: StatusPage): string[] {
  return outages ? [...outages.map(({ reason }) => paint(`Outage: ${reason}`, 'yellow')), ''] : [];
}

export function describeIssues({ issues, counts, next }: StatusPage, isFiltered: boolean): string[] {
  if (issues.length === 0)
    return [isFiltered ? 'No Issue matches.' : 'No Issues. Label one, or use "agent-control submit".'];
  const columns: [string, (issue: IssueView) => string][] = [
    ['ISSUE', ({ issue }) => paint(issue)],
    ['PHASE', phaseOf],
    ['AGE', ({ approvedAt }) => ageOf(approvedAt)],
    ['PLACE', ({ place }) => String(place ?? '-')],
    ['TOKENS', ({ tokens }) => formatCount(tokens)],
    ['COST', ({ cost }) => dollars(cost)],
    ['TITLE', ({ title }) => paint(oneLine(title, 28))],
    ['REASON', ({ reason }) => paint(oneLine(reason, 160))],
  ];
  const shown = columns.filter(([name]) => name !== 'COST' || issues.some(({ cost }) => cost !== null));
  const rows = issues.map((issue) => shown.map(([, cell]) => cell(issue)));
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const more = next ? [`Of ${plural(total, 'Issue')}. Add --cursor ${next} for the next page.`] : [];
  return [...table([headings(...shown.map(([name]) => name)), ...rows]), ...more];
}

export function heading(view: Pick<IssueView, 'issue' | 'title' | 'phase' | 'reason'>): string[] {
  return [paint(`${view.issue}  ${view.title}`, 'bold'), `${phaseOf(view)}: ${paint(view.reason)}`, ''];
}

export function describeIssue(view: IssueView): string[] {
  const receipt = view.receipt as Receipt | undefined;
  const nodes = view.nodes?.map(({ id, state, role, agent, after }) => [id, state, role, agent, after.join(', ')]);
  const spent = [plural(view.sessions, 'session'), plural(view.tokens, 'token')];
  return [
    ...heading(view),
    ...fieldList([
      ['Age', view.approvedAt && `${ageOf(view.approvedAt)}, ${ageOf(view.since)} of it in this phase`],
      ['Queue', view.place !== null && `position ${view.place}`],
      ['Agent', view.agent],
      ['Profile', view.profile],
      ['Route', view.route],
      ['Spent', [...spent, ...(view.cost === null ? [] : [dollars(view.cost)])].join(', ')],
      ['Issue', view.url],
      ['Pull request', view.pullRequest],
      ['Head', view.headSha],
      ['Merged', receipt && `as ${receipt.mergeSha} by ${receipt.mergedBy}; --json has the receipt`],
      ['Workflow', view.workflowId],
      ['Kept', !!view.keptMessages && `${plural(view.keptMessages, 'message')} that the agent has not had yet`],
      ['Note', view.note],
    ]),
    ...(nodes ? ['', ...table([headings('NODE', 'STATE', 'ROLE', 'AGENT', 'AFTER'), ...nodes])] : []),
  ];
}
