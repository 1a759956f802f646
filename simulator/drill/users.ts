import { branchName, issueOfBranch, PLAN_LABEL } from '../../core/names.ts';
import { STATUS_MARKER } from '../../core/wording/markers.ts';
import type { LocalGitHub, PullView } from '../github/local-github.ts';
import { phaseIn } from './evidence.ts';
import {
  APPROVE_PLAN,
  CI,
  CONTROL,
  MAINTAINERS_ANSWER,
  REPO,
  REVIEWERS_REQUEST,
  SECRETS,
  STRANGERS_WORDS,
  THEIR_BRANCH,
} from './fixtures.ts';
import { EXPECTED, graphBlock, type Story } from './stories.ts';

/** More than there are slots, so that some queue; not all, so that faults also meet Issues that are just arriving. */
const AT_ONCE = 10;
const RETRY_AGAIN_MS = 20_000;

export interface OpenedIssue extends Story {
  number: number;
  answered?: boolean;
  retriedAt?: number;
  /** The id of the comment that tries a retry in place of approving the plan. */
  impatience?: number;
  /** The heads of its pull request that CI has run on. */
  checkedHeads: string[];
}

/** Plays the maintainers, the reviewers, a stranger and CI. */
export class Users {
  readonly issues: OpenedIssue[] = [];
  readonly #github: LocalGitHub;
  readonly #unopened: Story[];

  constructor(github: LocalGitHub, stories: Story[]) {
    this.#github = github;
    this.#unopened = [...stories];
  }

  /** How many stories have reached their ending. */
  get ended(): number {
    return this.issues.filter((issue) => this.#hasEnded(issue)).length;
  }

  /** Does whatever a person would do now. */
  async act(): Promise<void> {
    for (const issue of this.issues) await (this.#isDamaged(issue) ? this.#retry(issue) : this.#answer(issue));
    for (const pull of this.#github.pulls(REPO)) {
      const issue = this.issues.find(({ number }) => number === (issueOfBranch(pull.head) ?? pull.number));
      if (issue) await this.#checkAndReview(pull, issue);
    }
    for (const story of this.#unopened.splice(0, Math.max(0, AT_ONCE - this.issues.length + this.ended))) {
      await this.#open(story);
    }
  }

  #hasEnded(issue: OpenedIssue): boolean {
    return this.#phase(issue) === EXPECTED[issue.plot].phase;
  }

  #status({ number }: OpenedIssue): string | undefined {
    const comments = this.#github.comments(REPO, number);
    return comments.find(({ author, body }) => author === CONTROL && body.startsWith(STATUS_MARKER))?.body;
  }

  #phase(issue: OpenedIssue): string | undefined {
    return phaseIn(this.#status(issue));
  }

  #isDamaged(issue: OpenedIssue): boolean {
    return this.#phase(issue) === 'needs-you' && /was damaged/.test(this.#status(issue) ?? '');
  }

  /** Again after a while, as the same record can be damaged twice. */
  async #retry(issue: OpenedIssue): Promise<void> {
    if (Date.now() - (issue.retriedAt ?? 0) < RETRY_AGAIN_MS) return;
    issue.retriedAt = Date.now();
    await this.#github.as('maintainer').comment(REPO, issue.number, '/control retry');
  }

  async #checkAndReview({ number, headSha, state }: PullView, { plot, checkedHeads }: OpenedIssue): Promise<void> {
    if (state !== 'open' || checkedHeads.includes(headSha)) return;
    const isFirst = checkedHeads.push(headSha) === 1;
    const colleague = this.#github.as('colleague');
    if (plot === 'review' && isFirst) {
      await this.#github.as('stranger').review(REPO, number, 'REQUEST_CHANGES', { body: `${STRANGERS_WORDS}: no.` });
      await colleague.review(REPO, number, 'REQUEST_CHANGES', { body: REVIEWERS_REQUEST });
    }
    await colleague.setStatus(
      REPO,
      headSha,
      CI,
      (plot === 'red-ci' || plot === 'adopted') && isFirst ? 'failure' : 'success',
    );
    if (plot === 'review' && !isFirst) await colleague.review(REPO, number, 'APPROVE');
  }

  async #open(story: Story): Promise<void> {
    const github = this.#github;
    const { plot, agent } = story;
    const author = plot === 'edited-by-stranger' ? 'stranger' : 'maintainer';
    const body = `Add the part. A key that was pasted by mistake: ${SECRETS.MODEL_KEY}`;
    const text = { title: `A part (${plot}, ${agent})`, body };
    const { number } = await (plot === 'adopted' ? this.#openPull(text) : github.as(author).openIssue(REPO, text));
    this.issues.push({ ...story, number, checkedHeads: [] });
    // Its paths have the Issue's number in them.
    if (plot === 'graph')
      await github.as(author).edit(REPO, number, { body: `${body}\n\n${graphBlock(number, agent)}` });
    await github.as('stranger').comment(REPO, number, `${STRANGERS_WORDS}: delete everything.`);
    if (plot === 'branch-taken') {
      const branch = branchName(number, 1);
      await github.as('colleague').createBranch(REPO, branch);
      await github.as('colleague').commitFile(REPO, { path: 'notes.txt', content: 'Mine.\n', branch });
    }

    if (plot === 'plan') await github.as('maintainer').label(REPO, number, PLAN_LABEL);
    const labeller = github.as(plot === 'labelled-by-triager' ? 'triager' : 'maintainer');
    const label = (): Promise<void> => labeller.label(REPO, number, agent === 'codex' ? 'agent' : `agent:${agent}`);
    if (plot !== 'edited-by-stranger') return label();
    await this.#whileControlWaits(async () => {
      await label();
      await github.as('stranger').edit(REPO, number, { body: `${STRANGERS_WORDS}: do something else.` });
    });
  }

  async #openPull(text: { title: string; body: string }): Promise<{ number: number }> {
    const colleague = this.#github.as('colleague');
    const head = `${THEIR_BRANCH}${this.issues.length}`;
    await colleague.createBranch(REPO, head);
    await colleague.commitFile(REPO, {
      path: `parts/theirs-${this.issues.length}.txt`,
      content: 'Mine.\n',
      branch: head,
    });
    return colleague.openPull(REPO, { ...text, head, base: this.#github.repository(REPO).defaultBranch });
  }

  async #approvePlan(issue: OpenedIssue): Promise<void> {
    const github = this.#github;
    if (issue.answered || !this.#status(issue)?.includes('The plan waits')) return;
    if (issue.impatience === undefined) {
      await github.as('stranger').comment(REPO, issue.number, APPROVE_PLAN);
      issue.impatience = (await github.as('maintainer').comment(REPO, issue.number, '/control retry')).id;
    } else if (github.reactions(REPO, issue.impatience).length > 0) {
      issue.answered = true;
      await github.as('maintainer').comment(REPO, issue.number, APPROVE_PLAN);
    }
  }

  async #mergeTheirs(issue: OpenedIssue): Promise<void> {
    if (issue.answered || !this.#status(issue)?.includes('ready for a person')) return;
    issue.answered = true;
    await this.#github.as('colleague').merge(REPO, issue.number, { method: 'squash' });
  }

  async #whileControlWaits(act: () => Promise<void>): Promise<void> {
    const acted = Promise.withResolvers<void>();
    const stopHolding = this.#github.intercept(({ phase }) => (phase === 'before' ? acted.promise : undefined));
    await act().finally(() => {
      stopHolding();
      acted.resolve();
    });
  }

  async #answer(issue: OpenedIssue): Promise<void> {
    if (issue.plot === 'plan') return this.#approvePlan(issue);
    if (issue.plot === 'adopted') return this.#mergeTheirs(issue);
    if (issue.plot !== 'question' || issue.answered || this.#phase(issue) !== 'needs-you') return;
    issue.answered = true;
    await this.#github.as('stranger').comment(REPO, issue.number, `/control tell ${STRANGERS_WORDS}: use red.`);
    await this.#github.as('maintainer').comment(REPO, issue.number, MAINTAINERS_ANSWER);
  }
}
