// For stories in which a commit is force-pushed off the base.

import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '../github/setting.ts';

export const SECRET = 'withdrawn-content';

/** A maintainer's clone, with ways to push a commit that should not have been, and to take it back. */
export async function maintainerOf(world, name) {
  const repo = `acme/${name}`;
  const dir = await mkdtemp(join(world.dir, 'clone-'));
  await git(dir, 'clone', '--quiet', world.github.as('maintainer').gitUrl(repo), '.');
  const person = {
    git: (...args) => git(dir, ...args),
    commit: (path, content, branch = undefined) =>
      world.github.as('maintainer').commitFile(repo, { path, content, branch }),
    async leak(path = 'leak', content = `${SECRET}\n`) {
      person.leaked = await person.commit(path, content);
      return person.leaked;
    },
    async forcePush(commit, branch = 'main') {
      await person.git('fetch', '--quiet');
      await person.git('push', '--quiet', '--force', 'origin', `${commit}:refs/heads/${branch}`);
    },
    withdraw: () => person.forcePush(`${person.leaked}^`),
    async checkOut(branch) {
      await person.git('fetch', '--quiet');
      await person.git('checkout', '--quiet', '-B', branch, `origin/${branch}`);
    },
  };
  return person;
}

/** No commit that the branch reaches has the withdrawn content, nor is one of them the withdrawn commit. */
export function expectClean(issue, branch, { leaked }) {
  expect(issue.git('rev-list', branch)).not.toContain(leaked);
  expect(issue.git('log', '-m', '--patch', '--text', branch)).not.toContain(SECRET);
}

/** Waits until the Issue is blocked by the withdrawn commit, then retries. Returns the new pull request. */
export async function continuesOnNewBranch(issue, person, phase = 'in-review') {
  await issue.reaches('needs-you', `it has ${person.leaked.slice(0, 7)}, which was force-pushed off main`);
  await issue.comment('/control retry');
  await issue.world.eventually(() => expect(issue.pulls).toHaveLength(2));
  await issue.reaches(phase, `Pull request: #${issue.pulls[1].number}`);
  expect(issue.pulls).toMatchObject([{ state: 'closed' }, { head: `${issue.branch}-2` }]);
  expectClean(issue, issue.pulls[1].headSha, person);
  return issue.pulls[1];
}
