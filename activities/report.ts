import { shortDigest } from '../adapters/digest.ts';
import { ensureComment } from '../adapters/github/comments.ts';
import { REFUSED_STATUSES, unlessStatus } from '../adapters/github/errors.ts';
import { ensureLabel, readIssue } from '../adapters/github/issues.ts';
import { countOutcome, updateJournal } from '../adapters/store/journals.ts';
import { readAgentWords } from '../adapters/store/results.ts';
import { isActive, type Shown } from '../core/issue/record.ts';
import { enterStatus } from '../core/journal.ts';
import { isPassing, type Status } from '../core/messages.ts';
import { type IssueRef, issueName } from '../core/names.ts';
import type { StepEnd } from '../core/step.ts';
import { MAX_AGENT_TEXT, questionComment, statusComment } from '../core/wording/comments.ts';
import { questionMarker, STATUS_MARKER } from '../core/wording/markers.ts';
import { announceIssue, type NotifyPorts } from './announce.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';

type ReportInput = { issue: IssueRef; status: Status };
type ReportPorts = NotifyPorts & Ports<'records' | 'github' | 'markdown' | 'log'>;

/** Makes the Issue show its status: the one status comment, the agent's question, and the needs-you label. */
export async function report(ports: ReportPorts, job: Job, { issue, status }: ReportInput): Promise<StepEnd> {
  const { config, store, records, redactor, log } = ports;
  const record = await records.load(issue);
  // First, so that receivers are notified even when GitHub fails.
  await announceIssue(ports, job, record, status);
  const isNew = await updateJournal(store, record, (journal) => enterStatus(journal, status, new Date().toISOString()));
  if (isNew && !isPassing(status.phase)) await countOutcome(store, status.phase);
  const needsYou = status.phase === 'needs-you';
  const blocker = needsYou && isActive(record) ? record.work.blocker : undefined;
  const said = blocker?.result === undefined ? '' : await readAgentWords(ports, issue, blocker.result);
  const words = await ports.markdown.harmless(said, MAX_AGENT_TEXT);
  const question = blocker?.kind === 'question' ? blocker.result : undefined;
  const agentSays = question === undefined ? words : undefined;
  const body = redactor.scrub(statusComment(record, status, config, { now: Date.now(), agentSays }));
  const digest = shortDigest(body);
  const { shown } = record;
  if (shown.digest === digest) return { ended: 'status-unchanged' };

  const api = ports.github(record.repo, { ...job, canWait: isPassing(status.phase) && !shown.labelled });
  const note = (change: Shown): Promise<unknown> => records.apply(issue, { type: 'status-shown', shown: change });
  // From here until the last line, a crash leaves it unknown what GitHub shows.
  await note({ digest: undefined, labelled: shown.labelled || needsYou });

  if (question !== undefined && shown.question !== question) {
    const comment = { issue: issue.number, marker: questionMarker(question), body: questionComment(question, words) };
    await ensureComment(api, comment);
    await note({ question });
  }
  // A label that GitHub refuses must not cost the Issue its comment.
  if (needsYou || shown.labelled)
    await unlessStatus(REFUSED_STATUSES, ensureLabel(api, issue.number, config.labels.needs_you, needsYou));
  const commentId = await ensureComment(api, {
    issue: issue.number,
    marker: STATUS_MARKER,
    body,
    knownId: shown.commentId,
    // The Issue was read a moment ago, so this costs no quota. Listing its comments would.
    isBare: !shown.commentId && (await readIssue(api, issue.number)).comments === 0,
  });
  await note({ commentId, digest, labelled: needsYou });
  log.info({ issue: issueName(record), phase: status.phase }, status.reason);
  return { ended: 'status-shown', summary: status.reason };
}
