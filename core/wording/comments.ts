import { approvalOf, type IssueRecord, isActive } from '../issue/record.ts';
import { describeCost, tokensSpent } from '../issue/spend.ts';
import type { Verdict } from '../issue/state.ts';
import type { Phase, Status } from '../messages.ts';
import { issueId } from '../names.ts';
import { withProfile } from '../profile.ts';
import { receiptOf } from '../pull/after-merge.ts';
import type { Settings } from '../settings.ts';
import { contractSection, outcomeSections } from './contract.ts';
import { receiptSection } from './delivery.ts';
import { allowedPathsLine, evidenceBlock, leftOutNote, verdictSection } from './evidence.ts';
import { graphSection } from './graph.ts';
import { codeBlock, defuse, plain, quote, withCommands } from './markdown.ts';
import { CHECKS_MARKERS, questionMarker, STATUS_MARKER } from './markers.ts';
import { nextForPerson } from './next-steps.ts';
import { clip, formatCount, oneLine, paragraphs } from './text.ts';

/** Escaping can make text five times as long, and GitHub refuses a body over 65,536 characters. */
const MAX_AGENT_TEXT = 8000;
const MAX_COMMENT = 65_000;

const HEADINGS: Record<Phase, string> = {
  blocked: '⛔',
  queued: '⏳',
  working: '🛠️',
  verifying: '🔎',
  'in-review': '👀',
  merging: '🔀',
  'needs-you': '🙋',
  stopped: '⏹️',
  done: '✅',
};

export function statusComment(
  record: IssueRecord,
  status: Status,
  settings: Settings,
  { now, agentSays }: { now: number; agentSays?: string | undefined },
): string {
  const { run, work } = record;
  const blocker = isActive(record) ? work.blocker : undefined;
  const next = nextForPerson(record);
  const verdict = work.change.verdict ?? work.delivery.verdict;
  const receipt = run.cause === 'merged' ? receiptOf(record) : undefined;
  const { budget } = withProfile(settings, run);
  const facts = [
    work.delivery.pull && `Pull request: #${work.delivery.pull.number}`,
    `Agent: ${plain(run.agent ?? 'none')}`,
    `Profile: ${plain(run.profile ?? 'default')}`,
    `Tokens: ${formatCount(tokensSpent(record))} of ${formatCount(budget.tokens_per_issue)}`,
    `Sessions: ${record.spend.length} of ${budget.sessions_per_issue}`,
    `Cost: ${describeCost(record, budget)}`,
    `Temporal workflow, for whoever runs Control: \`${issueId(record)}\``,
  ];
  const body = paragraphs(
    `${STATUS_MARKER}\n### ${HEADINGS[status.phase]} Control: ${status.phase}`,
    withCommands(status.reason),
    agentSays && quote(clip(agentSays, MAX_AGENT_TEXT)),
    blocker?.output && codeBlock(blocker.output),
    next && `**With write access:** ${next}`,
    work.note && withCommands(work.note),
    hiddenTextNote(record),
    contractSection(record),
    graphSection(work),
    allowedPathsLine(work),
    receipt ? receiptSection(receipt) : verdict && !verdict.rejection && verdictSection(verdict),
    !receipt && work.edits.leftOut && !verdict?.leftOut && leftOutNote(work.edits.leftOut),
    receipt && outcomeSections(record, now),
    `<sub>${facts.filter(Boolean).join(' · ')}</sub>`,
  );
  return clip(body, MAX_COMMENT);
}

function hiddenTextNote(record: IssueRecord): string | undefined {
  const { outsider, hadHidden } = approvalOf(record) ?? {};
  if (!outsider || !hadHidden) return undefined;
  return `⚠️ Hidden text was removed: the Issue, from ${plain(outsider)}, has content that GitHub does not show, such as an HTML comment or invisible characters. The agent gets only what is shown.`;
}

export function questionComment(result: number, question: string): string {
  return paragraphs(
    `${questionMarker(result)}\n**The agent has a question.**`,
    quote(clip(question || '(It gave no text.)', MAX_AGENT_TEXT)),
    'A reply from someone with write access resumes its work.',
  );
}

export function changeTitle(title: string): string {
  return oneLine(defuse(title), 200) || 'Resolve an Issue';
}

export function commitMessage(title: string, issueNumber: number, summary: string): string {
  return paragraphs(changeTitle(title), defuse(clip(summary.trim(), MAX_AGENT_TEXT)), `Issue: #${issueNumber}\n`);
}

/** `withEvidence` puts Control's own part above it. */
export function pullRequestBody(issueNumber: number, agent: string, summary: string): string {
  return paragraphs(
    `Closes #${issueNumber}`,
    summary.trim() && `What the agent (${plain(agent)}) says it did:\n\n${quote(clip(summary, MAX_AGENT_TEXT))}`,
  );
}

/** Puts the newest evidence at the top of a description, and leaves the rest as people may have edited it. */
export function withEvidence(body: string, record: IssueRecord, verdict: Verdict): string {
  const [start, end] = CHECKS_MARKERS.map((marker) => body.indexOf(marker)) as [number, number];
  const rest = start < 0 || end < start ? [body] : [body.slice(0, start), body.slice(end + CHECKS_MARKERS[1].length)];
  const block = CHECKS_MARKERS.join(`\n${evidenceBlock(record, verdict)}\n\n---\n`);
  return paragraphs(block, ...rest.map((part) => part.trim()));
}
