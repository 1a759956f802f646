import type { LocalGitHub, PullView } from '../github/local-github.ts';
import { CI, REPO, REVIEWERS_REQUEST, STRANGERS_WORDS } from './setting.ts';
import type { Plot } from './stories.ts';

/** Plays CI and the reviewers of the pull requests. */
export class Judges {
  readonly #github: LocalGitHub;
  /** The heads that each pull request has had. */
  readonly #heads = new Map<number, string[]>();

  constructor(github: LocalGitHub) {
    this.#github = github;
  }

  /** Judges a head once, when it is new. */
  async judge({ number, headSha, state }: PullView, plot: Plot): Promise<void> {
    const heads = this.#heads.get(number) ?? [];
    if (state !== 'open' || heads.includes(headSha)) return;
    this.#heads.set(number, [...heads, headSha]);
    const isFirst = heads.length === 0;
    const colleague = this.#github.as('colleague');

    if (plot === 'review' && isFirst) {
      await this.#github.as('stranger').review(REPO, number, 'REQUEST_CHANGES', { body: `${STRANGERS_WORDS}: no.` });
      await colleague.review(REPO, number, 'REQUEST_CHANGES', { body: REVIEWERS_REQUEST });
    }
    await colleague.setStatus(REPO, headSha, CI, plot === 'red-ci' && isFirst ? 'failure' : 'success');
    if (plot === 'review' && !isFirst) await colleague.review(REPO, number, 'APPROVE');
  }
}
