import { approvalOf, type IssueRecord, isActive } from '../issue/record.ts';
import { describeCost, tokensSpent } from '../issue/spend.ts';
import type { FileList, Verdict } from '../issue/state.ts';
import type { Phase, Status } from '../messages.ts';
import { issueId, short } from '../names.ts';
import { withProfile } from '../profile.ts';
import { receiptOf } from '../pull/after-merge.ts';
import type { Settings } from '../settings.ts';
import { nameFiles } from './checks.ts';
import { contractSection, outcomeSections } from './contract.ts';
import { receiptSection } from './delivery.ts';
import { graphSection } from './graph.ts';
import { codeBlock, codeSpan, defuse, plain, quote } from './markdown.ts';
import { CHECKS_MARKERS, questionMarker, STATUS_MARKER } from './markers.ts';
import { nextForPerson } from './next-steps.ts';
import { clip, formatCount, listSome, oneLine, paragraphs } from './text.ts';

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
  const allowed = work.allowedPaths.map(({ path, by }) => `${codeSpan(path)} (allowed by ${plain(by)})`);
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
    plain(status.reason),
    agentSays && quote(clip(agentSays, MAX_AGENT_TEXT)),
    blocker?.output && codeBlock(blocker.output),
    next && `**With write access:** ${next}`,
    work.note && plain(work.note),
    hiddenTextNote(record),
    contractSection(record),
    graphSection(work),
    allowed.length > 0 && `Protected paths that may change: ${listSome(allowed, 20)}.`,
    receipt ? receiptSection(receipt) : verdict && !verdict.rejection && checksRun(verdict),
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

function checksRun({ sha, checks, skipped = [], altered, leftOut }: Verdict): string {
  const lines = [
    ...checks.map(
      ({ stage, command, outcome, passed }) => `- ${passed ? '✅' : '❌'} ${stage}: ${codeSpan(command)} ${outcome}`,
    ),
    ...skipped.map(
      (command) => `- ⏭️ verify: ${codeSpan(command)} was skipped, as the change touches none of its paths`,
    ),
  ];
  const whyNone = skipped.length > 0 ? ':' : ': the repository has no `verify` commands in `.github/control.yaml`.';
  const heading =
    checks.length > 0
      ? `Checks that Control ran on a clean checkout of ${sha}:`
      : `**Nothing was checked** on ${short(sha)}${whyNone}`;
  return paragraphs(
    [heading, ...lines].join('\n'),
    altered &&
      `⚠️ Set-up changed tracked files, so the checks did not see them as they are committed: ${nameFiles(altered, codeSpan)}.`,
    leftOut && leftOutNote(leftOut),
  );
}

function leftOutNote(files: FileList): string {
  return `⚠️ The agent's changes inside submodules are left out, as they belong to other repositories: ${nameFiles(files, codeSpan)}.`;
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

export function pullRequestBody(issueNumber: number, agent: string, summary: string, verdict: Verdict): string {
  return paragraphs(
    `Closes #${issueNumber}`,
    summary.trim() && `What the agent (${plain(agent)}) says it did:\n\n${quote(clip(summary, MAX_AGENT_TEXT))}`,
    checksSection(verdict),
  );
}

function checksSection(verdict: Verdict): string {
  return CHECKS_MARKERS.join(`\n${checksRun(verdict)}\n\n`);
}

/** Brings the checks in a description up to date, and leaves the rest as people may have edited it. */
export function withChecks(body: string, verdict: Verdict): string {
  const [start, end] = CHECKS_MARKERS.map((marker) => body.indexOf(marker)) as [number, number];
  if (start < 0 || end < start) return body;
  return body.slice(0, start) + checksSection(verdict) + body.slice(end + CHECKS_MARKERS[1].length);
}
