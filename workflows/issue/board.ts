import { defineQuery, setCurrentDetails, setHandler, upsertMemo, upsertSearchAttributes } from '@temporalio/workflow';
import { firstStatus, type IssueStatus, STATUS_QUERY, type Status } from '../../core/messages.ts';
import { issueId, issueName } from '../../core/names.ts';
import { plain } from '../../core/wording/markdown.ts';
import type { Assessment, IssueInput } from '../../core/workflow-inputs.ts';
import { Reporter } from './reporter.ts';

/** Keeps an Issue's status current wherever people look: the query, the memo, the search attributes and GitHub. */
export class Board {
  readonly reporter = new Reporter();
  status: IssueStatus;
  #reported = '';
  /** The note about a signal, which is shown until there is a newer one about a command. */
  #signalNote: string | undefined;
  #commandNote: string | undefined;

  constructor({ issue, status }: IssueInput) {
    this.status = status ?? firstStatus(issueName(issue), issueId(issue));
    this.#signalNote = status?.note;
    setHandler(defineQuery(STATUS_QUERY), () => this.status, { description: 'Phase, reason, pull request and spend' });
  }

  /** `actual` is what the running step knows better than the assessment. */
  show({ status: assessed, issue, timing, reports, revision, since: earlier }: Assessment, actual?: Status): void {
    const status = { ...assessed, ...actual };
    if (assessed.note && assessed.note !== this.#commandNote) this.#signalNote = undefined;
    this.#commandNote = assessed.note;
    const note = this.#signalNote;
    const { phase, since } = this.status;
    const entered = (since ? phase === status.phase && since : !actual && earlier) || new Date().toISOString();
    this.#set({ ...status, since: entered, ...(note && { note }) }, issue.repo);
    const text = JSON.stringify([status, reports, revision]);
    if (text === this.#reported) return;
    this.#reported = text;
    this.reporter.ask(reports ? { issue, timing, status: { phase: status.phase, reason: status.reason } } : undefined);
  }

  /** For what cannot be written to GitHub, because GitHub is the trouble. */
  showHere(reason: string): void {
    this.#set({ ...this.status, reason });
  }

  /** For a stop that cannot be recorded until GitHub answers. */
  showStopped(by: string, trouble: string): void {
    const since = this.status.phase === 'stopped' ? this.status.since : new Date().toISOString();
    const reason = `Stopped by ${by}. The Issue will say so once GitHub answers. ${trouble}`;
    this.#set({ ...this.status, phase: 'stopped', reason, since }, this.status.issue.split('#')[0]);
  }

  note(note: string): void {
    this.#signalNote = note;
    this.#set({ ...this.status, note });
  }

  #set(status: IssueStatus, repo?: string): void {
    const before = this.status;
    this.status = status;
    setCurrentDetails(detailsOf(status));
    if (JSON.stringify(before) === JSON.stringify(status)) return;
    upsertMemo({ status });
    if (
      !repo ||
      (this.#reported &&
        before.phase === status.phase &&
        before.issue === status.issue &&
        before.agent === status.agent)
    )
      return;
    upsertSearchAttributes({
      Repo: [repo],
      Issue: [status.issue],
      Phase: [status.phase],
      Agent: status.agent ? [status.agent] : [],
    });
  }
}

/** Markdown for Temporal's web UI. */
function detailsOf({ issue, title, url, pullRequest, phase, reason, note }: IssueStatus): string {
  const links = [url && `[${asText(issue)}](<${url}>)`, pullRequest && `[Pull request](<${pullRequest}>)`];
  return [
    `### ${asText(title || issue)}`,
    `**${phase}**: ${asText(reason)}`,
    note && `**Note**: ${asText(note)}`,
    links.filter(Boolean).join(' · '),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The UI renders HTML, but unlike GitHub shows `&lt;` as it is written. */
function asText(text: string): string {
  return plain(text).replaceAll('&lt;', '\\<');
}
