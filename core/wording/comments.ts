import { leftOutOf } from '../issue/conversation.ts';
import { keptMessagesOf } from '../issue/participants.ts';
import { approvalOf, type IssueRecord, isActive, type Work } from '../issue/record.ts';
import { describeCost, tokensSpent } from '../issue/spend.ts';
import type { Phase, Status } from '../messages.ts';
import { issueId } from '../names.ts';
import { withProfile } from '../profile.ts';
import { receiptOf } from '../pull/after-merge.ts';
import type { Settings } from '../settings.ts';
import { contractSection, outcomeSections } from './contract.ts';
import { receiptSection } from './delivery.ts';
import { allowedPathsLine, leftOutNote, verdictSection } from './evidence.ts';
import { graphSection } from './graph.ts';
import { codeBlock, plain, quoteMarkdown, withCommands } from './markdown.ts';
import { questionMarker, STATUS_MARKER } from './markers.ts';
import { nextForPerson } from './next-steps.ts';
import { planLine } from './plan.ts';
import { MAX_COMMENT_CHARACTERS } from './prompt.ts';
import { bullets, clip, formatCount, paragraphs, plural } from './text.ts';

/** Escaping and quoting make a text longer, and GitHub refuses a body over 65,536 characters. */
export const MAX_AGENT_TEXT = 8000;
const MAX_WITHHELD = 20;
export const MAX_COMMENT = 65_000;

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

/** `agentSays` is harmless Markdown. */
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
    agentSays && quoteMarkdown(agentSays),
    blocker?.output && codeBlock(blocker.output),
    next && `**With write access:** ${next}`,
    work.note && withCommands(work.note),
    keptNote(record),
    aboutTheWork(record, { drawsGraph: true }),
    allowedPathsLine(work),
    receipt ? receiptSection(receipt) : verdict && !verdict.rejection && verdictSection(verdict),
    !receipt && work.edits.leftOut && !verdict?.leftOut && leftOutNote(work.edits.leftOut),
    receipt && outcomeSections(record, now),
    `<sub>${facts.filter(Boolean).join(' · ')}</sub>`,
  );
  return clip(body, MAX_COMMENT);
}

/** What the comment says of the work beside its status and its evidence. */
export function aboutTheWork(record: IssueRecord, { drawsGraph }: { drawsGraph: boolean }): string {
  const { work } = record;
  return paragraphs(
    hiddenTextNote(record),
    withheldNote(work),
    contractSection(record),
    planLine(work),
    graphSection(record, drawsGraph),
  );
}

function keptNote(record: IssueRecord): string | false {
  const count = keptMessagesOf(record).length;
  return (
    count > 0 &&
    `✉️ ${plural(count, 'message')} ${count === 1 ? 'is' : 'are'} kept, and ${count === 1 ? 'has' : 'have'} not reached the agent yet.`
  );
}

function hiddenTextNote(record: IssueRecord): string | undefined {
  const { outsider, hadHidden } = approvalOf(record) ?? {};
  if (!outsider || !hadHidden) return undefined;
  return `⚠️ Hidden text was removed: the Issue, from ${plain(outsider)}, has content that GitHub does not show, such as an HTML comment or invisible characters. The agent gets only what is shown.`;
}

function withheldNote({ messages, withheld: { outsiders = 0, overLimit = 0, images = 0 } = {} }: Work): string | false {
  const notes = [
    ...leftOutOf(messages).slice(-MAX_WITHHELD),
    ...(overLimit > 0
      ? [
          `${plural(overLimit, 'older comment')}, as a prompt has room for ${formatCount(MAX_COMMENT_CHARACTERS)} characters of comments`,
        ]
      : []),
    ...(images > 0 ? [`${plural(images, 'image')}, as the model endpoint refused the conversation`] : []),
    ...(outsiders > 0 ? [`${plural(outsiders, 'comment')} from people without write access`] : []),
  ];
  return notes.length > 0 && `**Left out of what the agent gets:**\n${bullets(notes.map(plain))}`;
}

/** `question` is harmless Markdown. */
export function questionComment(result: number, question: string): string {
  return paragraphs(
    `${questionMarker(result)}\n**The agent has a question.**`,
    quoteMarkdown(question || '(It gave no text.)'),
    'A reply from someone with write access resumes its work.',
  );
}
