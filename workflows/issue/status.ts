import { patched, setCurrentDetails, upsertMemo, upsertSearchAttributes } from '@temporalio/workflow';
import { firstStatus, type IssueStatus, type Status } from '../../core/messages.ts';
import { issueId, issueName } from '../../core/names.ts';
import type { Assessment, IssueInput } from '../../core/step.ts';
import { plain } from '../../core/wording/markdown.ts';
import type { Reporter } from './reporter.ts';

/** Keeps an Issue's status current wherever people look: the query, the memo, the search attributes and GitHub. */
export class StatusPublisher {
  current: IssueStatus;
  readonly #reporter: Reporter;
  #reported = '';
  #reportedBesidesSpend = '';
  #keptInRecord = 0;
  /** The note about a signal, which is shown until there is a newer one about a command. */
  #signalNote: string | undefined;
  #commandNote: string | undefined;

  constructor({ issue, status }: IssueInput, reporter: Reporter) {
    this.current = status ?? firstStatus(issueName(issue), issueId(issue));
    this.#signalNote = status?.note;
    this.#reporter = reporter;
  }

  /**
   * `actual` overrides the assessed status, as when a session still waits for its slot. With `skipsSpend`, a change in
   * the spend alone is not written to GitHub.
   */
  show(
    { status: assessed, issue, timing, reports, revision, since: earlier }: Assessment,
    actual: Status | undefined,
    skipsSpend: boolean,
  ): void {
    const status = { ...assessed, ...actual };
    this.#keptInRecord = assessed.keptMessages ?? 0;
    if (assessed.note && assessed.note !== this.#commandNote) this.#signalNote = undefined;
    this.#commandNote = assessed.note;
    const note = this.#signalNote;
    const { phase, since } = this.current;
    const entered = (since ? phase === status.phase && since : !actual && earlier) || new Date().toISOString();
    this.#set({ ...status, since: entered, ...(note && { note }) }, issue.repo);
    const text = JSON.stringify([status, reports, revision]);
    const besidesSpend = JSON.stringify([{ ...status, tokens: 0, cost: 0 }, reports, revision]);
    if (text === this.#reported || (skipsSpend && besidesSpend === this.#reportedBesidesSpend)) return;
    this.#reported = text;
    this.#reportedBesidesSpend = besidesSpend;
    this.#reporter.request(
      reports
        ? { issue, timing, status: { phase: status.phase, reason: status.reason, need: status.need } }
        : undefined,
    );
  }

  /** For what cannot be written to GitHub, because GitHub is what fails. `unread` messages are not in the record yet. */
  showInTemporal(reason: string, { unread, isIdle }: { unread: number; isIdle: boolean }): void {
    const isCounted = unread > 0 && patched('count-unread-messages');
    const status = { ...this.current, reason, ...(isCounted && { keptMessages: this.#keptInRecord + unread }) };
    const hasLeftSlot = status.phase === 'working' && isIdle && patched('queued-without-github');
    if (!hasLeftSlot) this.#set(status);
    else this.#set({ ...status, phase: 'queued', since: new Date().toISOString() }, status.issue.split('#')[0]);
  }

  /** For a stop that cannot be recorded until GitHub answers. */
  showStopped(by: string, fault: string): void {
    const since = this.current.phase === 'stopped' ? this.current.since : new Date().toISOString();
    const reason = `Stopped by ${by}. The Issue will say so once GitHub answers. ${fault}`;
    this.#set({ ...this.current, phase: 'stopped', reason, since }, this.current.issue.split('#')[0]);
  }

  /** A command that is accepted outdates the note about one that was not. The next status drops it. */
  forgetNote(): void {
    if (this.#signalNote && patched('forget-note')) this.#signalNote = undefined;
  }

  note(note: string): void {
    this.#signalNote = note;
    this.#set({ ...this.current, note });
  }

  #set(status: IssueStatus, repo?: string): void {
    const before = this.current;
    this.current = status;
    setCurrentDetails(detailsOf(status));
    if (JSON.stringify(before) === JSON.stringify(status)) return;
    upsertMemo({ status });
    const isSame = before.phase === status.phase && before.issue === status.issue && before.agent === status.agent;
    if (!repo || (this.#reported && isSame)) return;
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
