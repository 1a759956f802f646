import { execFileSync } from 'node:child_process';
import { issueId } from '../../core/names.ts';
import { STATUS_MARKER } from '../../core/wording/markers.ts';
import { eventually } from '../support/eventually.ts';

/** Long enough for a busy machine, and short enough for the test to say what it waited for. */
export const PATIENCE_MS = Number(process.env.TEST_PATIENCE_MS ?? 90_000);

/** One Issue, as its people and the operator see it. Actions are the maintainer's unless a login is given. */
export class WorldIssue {
  constructor(world, repo, number) {
    Object.assign(this, { world, repo, number, github: world.github });
    this.repoId = world.github.repository(repo).id;
    this.workflowId = issueId(this);
    this.name = `${repo}#${number}`;
    this.branch = `control/issue-${number}`;
  }

  label(label = 'agent', login = 'maintainer') {
    return this.github.as(login).label(this.repo, this.number, label);
  }

  unlabel(label = 'agent') {
    return this.github.as('maintainer').unlabel(this.repo, this.number, label);
  }

  async relabel() {
    await this.unlabel();
    await this.label();
  }

  comment(body, login = 'maintainer') {
    return this.github.as(login).comment(this.repo, this.number, body);
  }

  close() {
    return this.github.as('maintainer').close(this.repo, this.number);
  }

  merge() {
    return this.github.as('maintainer').merge(this.repo, this.pulls.at(-1).number);
  }

  get labels() {
    return this.github.issue(this.repo, this.number).labels;
  }

  get comments() {
    return this.github.comments(this.repo, this.number).map(({ body }) => body);
  }

  get statusComments() {
    const own = this.github.comments(this.repo, this.number).filter(({ author }) => author === this.world.login);
    return own.map(({ body }) => body).filter((body) => body.startsWith(STATUS_MARKER));
  }

  get pulls() {
    return this.github
      .pulls(this.repo)
      .filter(({ head }) => head === this.branch || head.startsWith(`${this.branch}-`));
  }

  /** Its model calls. */
  get calls() {
    return this.world.model.calls.filter((call) => this.world.issueOf(call) === this);
  }

  get workflow() {
    return this.world.temporal.workflow.getHandle(this.workflowId);
  }

  /** As the memo has it, which needs no worker. */
  async status() {
    return (await this.workflow.describe()).memo?.status;
  }

  record() {
    return this.world.records.find(this);
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.github.repository(this.repo).path, encoding: 'utf8' }).trim();
  }

  changedFiles(branch = this.branch) {
    return this.git('diff', '--name-only', `HEAD...${branch}`).split('\n');
  }

  /** Waits until the status comment shows the phase, and the text if given. Returns the comment. */
  reaches(phase, text = '') {
    return this.world.eventually(() => {
      expect(this.statusComments).toEqual([expect.stringContaining(`Control: ${phase}\n`)]);
      expect(this.statusComments[0]).toMatch(text);
      return this.statusComments[0];
    });
  }

  /** Waits until the workflow has ended. Returns its last status. */
  ends() {
    return eventually(async () => {
      expect((await this.workflow.describe()).status.name).toBe('COMPLETED');
      return this.workflow.result();
    }, PATIENCE_MS);
  }

  /** Waits until the workflow has read GitHub as it is now, for tests that expect nothing to come of it. */
  async settles() {
    await this.github.webhooksSettled();
    await this.world.wake(this);
    await this.world.eventually(async () => {
      const { events } = await this.workflow.fetchHistory();
      const woken = events.findLastIndex(
        (event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'wake',
      );
      const assessment = events
        .slice(woken)
        .find((event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'assess');
      const finished = events.findIndex((event) =>
        event.activityTaskCompletedEventAttributes?.scheduledEventId.equals(assessment.eventId),
      );
      expect(finished).toBeGreaterThan(woken);
      expect(events.slice(finished).some((event) => event.workflowTaskCompletedEventAttributes)).toBe(true);
    });
    return this.status();
  }
}
