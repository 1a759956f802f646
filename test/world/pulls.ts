import { done, run, turns } from './scripts.ts';

/** A repository whose check passes until a script in it fails. */
export function project(policy = '', more = {}) {
  return {
    'check.sh': 'for script in ok-*.sh; do sh "$script" || exit 1; done\n',
    'ok-start.sh': 'true\n',
    '.github/control.yaml': `verify: [sh check.sh]\n${policy}`,
    ...more,
  };
}

/** Repositories named `acme/NAME`, all alike. */
export function projects(names, ...rest) {
  return Object.fromEntries(names.map((name) => [`acme/${name}`, project(...rest)]));
}

/** An agent that changes a file of its own in every turn. */
export const writes = (file) => turns([run(`date +%N >> ${file}`), done(`Changed ${file}.`)]);

/** Labels an Issue, and returns it once its pull request is open, with ways to play CI and reviewers. */
export async function opened(world, repo, agent = writes('work'), options = {}) {
  const issue = await world.label('Do the work', { repo: `acme/${repo}`, agent, ...options });
  await world.eventually(async () => expect((await issue.record()).work.delivery.verdict).toBeDefined());
  return withPull(issue);
}

export function withPull(issue) {
  const { github, world, repo } = issue;
  const { number } = issue.pulls[0];
  const head = () => issue.pulls[0].headSha;
  return Object.assign(issue, {
    pull: number,
    head,
    check: (name, conclusion, more = {}) =>
      github.reportCheck(repo, more.sha ?? head(), { name, conclusion, ...omitSha(more) }),
    postStatus: (name, state, sha = head()) => github.as('colleague').setStatus(repo, sha, name, state),
    review: (event, review, login = 'colleague') => github.as(login).review(repo, number, event, review),
    say: (body, login = 'colleague') => github.as(login).comment(repo, number, body),
    push: (path, content) => github.as('colleague').commitFile(repo, { path, content, branch: issue.branch }),
    moveBase: (path, content) => github.as('colleague').commitFile(repo, { path, content }),
    answers: () =>
      github
        .comments(repo, number)
        .filter(({ author }) => author === world.login)
        .map(({ body }) => body),
    written: (kind) => github.writes().filter((write) => write.kind === kind && write.repo === repo),
    /** Waits until Control has published a head other than `before`. */
    movesFrom: (before) =>
      world.eventually(async () => {
        expect(head()).not.toBe(before);
        expect((await issue.record()).work.delivery.verdict.sha).toBe(head());
        return head();
      }),
  });
}

function omitSha({ sha: _, ...rest }) {
  return rest;
}
