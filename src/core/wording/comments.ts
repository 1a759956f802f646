import type { Phase, Status } from '../messages.ts';
import { issueId, short } from '../names.ts';
import { receiptOf } from '../pull/receipt.ts';
import type { HoldKind, IssueRecord, RunEnd, Verdict } from '../record/record.ts';
import { tokensSpent } from '../record/spend.ts';
import type { Settings } from '../settings.ts';
import { receiptSection } from './delivery.ts';
import { codeBlock, codeSpan, defuse, plain, quote } from './markdown.ts';
import { CHECKS_MARKERS, questionMarker, STATUS_MARKER } from './markers.ts';
import { clip, formatCount, listSome, oneLine } from './text.ts';

/** Escaping can make text five times as long, and GitHub refuses a body over 65,536 characters. */
const MAX_AGENT_TEXT = 8000;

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

const RETRY = 'comment `/control retry`';
const TELL = '`/control tell TEXT` gives the agent new directions';

const AFTER_HOLD: Record<HoldKind, string> = {
  question: 'answer in a comment, and the agent continues.',
  blocked: 'reply in a comment, and the agent continues.',
  'no-change': 'reply in a comment to send the agent back to work, or remove the label.',
  ci: 'reply in a comment to send the agent back to work, or push a fix. A check that passes after all ends this too.',
  budget: `ask the operator to raise the budget if it is too small, then ${RETRY} or add the label again. The work so far is kept.`,
  failing: `${RETRY} to try again. The work so far is kept.`,
  setup: `mend \`setup\` in \`.github/control.yaml\`, or ask the operator to allow the host, then ${RETRY}.`,
  policy: `mend the file on the default branch, then ${RETRY}.`,
  unsupported: `remove the label, or ${RETRY} once the repository has changed.`,
  unverified: `${RETRY} to check again and allow more repairs; ${TELL}.`,
  protected: 'comment `/control allow PATH` to accept it, or `/control retry` to have the agent take it out.',
  rejected: `${RETRY} to have the agent take it out; ${TELL}.`,
  refused: `remove the cause, then ${RETRY}; ${TELL}. The commit is kept.`,
};

const RELABEL = 'remove the label and add it again';

const AFTER_END: Record<RunEnd['kind'], string | undefined> = {
  refused: `read the Issue as it is now, then ${RELABEL}.`,
  unlabelled: 'add the label again to continue. The work so far is kept.',
  closed: `to continue, reopen the Issue and ${RETRY}.`,
  gone: `${RETRY} to continue.`,
  ordered: `${RETRY} to continue. The work so far is kept.`,
  terminated: `${RETRY} to continue. The work so far is kept.`,
  expired: `to start afresh, ${RELABEL}.`,
  'pull-closed': `to start afresh, ${RELABEL}.`,
  merged: undefined,
};

function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function statusComment(record: IssueRecord, status: Status, settings: Settings, agentSays?: string): string {
  const { run, work } = record;
  const hold = run?.end ? undefined : work?.hold;
  const next = run?.end ? AFTER_END[run.end.kind] : hold && AFTER_HOLD[hold.kind];
  const verdict = work?.verdict ?? work?.published;
  const allowed = (work?.allowedPaths ?? []).map(({ path, by }) => `${codeSpan(path)} (allowed by ${plain(by)})`);
  const receipt = run?.end?.kind === 'merged' ? receiptOf(record) : undefined;
  const { tokens_per_issue, sessions_per_issue } = settings.budget;
  const facts = [
    work?.pull && `Pull request: #${work.pull.number}`,
    `Agent: ${plain(run?.agent ?? 'none')}`,
    `Tokens: ${formatCount(tokensSpent(record))} of ${formatCount(tokens_per_issue)}`,
    `Sessions: ${record.spend.length} of ${sessions_per_issue}`,
    `Workflow: \`${issueId(record)}\``,
  ];
  return paragraphs(
    `${STATUS_MARKER}\n### ${HEADINGS[status.phase]} Control: ${status.phase}`,
    plain(status.reason),
    agentSays && quote(clip(agentSays, MAX_AGENT_TEXT)),
    hold?.output && codeBlock(hold.output),
    next && `**With write access:** ${next}`,
    work?.note && plain(work.note),
    allowed.length > 0 && `Protected paths that may change: ${listSome(allowed, 20)}.`,
    receipt ? receiptSection(receipt) : verdict && !verdict.rejection && checksRun(verdict),
    `<sub>${facts.filter(Boolean).join(' · ')}</sub>`,
  );
}

function checksRun({ sha, checks }: Verdict): string {
  if (checks.length === 0) {
    return `**Nothing was checked** on ${short(sha)}: the repository has no \`verify\` commands in \`.github/control.yaml\`.`;
  }
  const lines = checks.map(
    ({ stage, command, outcome, passed }) => `- ${passed ? '✅' : '❌'} ${stage}: ${codeSpan(command)} ${outcome}`,
  );
  return `Checks that Control ran on a clean checkout of ${sha}:\n${lines.join('\n')}`;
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
