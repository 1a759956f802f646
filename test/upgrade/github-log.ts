// The local GitHub keeps its state in memory. It gives out ids in order, so the same writes rebuild the same state.

import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { pathWithHook } from '../world/interruptions.ts';

const USERS = {
  maintainer: 'admin',
  colleague: 'write',
  triager: 'triage',
  stranger: 'read',
  'control-account': 'write',
};

export const git = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

const outline = (writes) => writes.map(({ kind, number, id, ref, sha }) => ({ kind, number, id, ref, sha }));

/** For an empty GitHub. Returns the list, still growing, of the requests that change something. */
export async function startLog(github, repo, seed) {
  const log = [];
  const note = ({ login, route, params, body, writes }) =>
    void (writes.length > 0 && log.push({ login, route, params, body, writes: outline(writes) }));
  for (const [login, permission] of Object.entries(USERS)) {
    github.addUser(login, permission);
    github.intercept(note, { login });
  }
  await github.addRepository(repo, seed);
  return log;
}

/** `clone` is a bare repository with every commit. Fails unless each id and SHA comes out as it was. */
export async function replayLog({ github, dir }, repo, clone, recorded) {
  const seed = `${clone}-seed`;
  git(dir, 'init', '--bare', '--initial-branch=main', seed);
  git(clone, 'push', seed, `${git(clone, 'rev-list', '--max-parents=0', 'main')}:refs/heads/main`);
  const log = await startLog(github, repo, seed);
  for (const { login, route, params, body, writes } of recorded) {
    const person = github.as(login);
    if (route === 'git push') {
      const { sha, ref } = writes.find(({ kind }) => kind === 'push');
      const refspec = /^0+$/.test(sha) ? `:${ref}` : `${sha}:${ref}`;
      await execa('git', ['-c', 'credential.helper=', 'push', person.gitUrl(repo), refspec], { cwd: clone });
      continue;
    }
    const [method, template] = route.split(' ');
    const path = template.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(params[name]));
    const send = () => person.request(method, path, body);
    const merge = writes.find(({ kind }) => kind === 'pull.merged');
    await (merge ? withGitDate(dir, git(clone, 'show', '-s', '--format=%cI', merge.sha), send) : send());
  }
  expect(log.map(({ writes }) => writes)).toEqual(recorded.map(({ writes }) => writes));
}

/** A commit's SHA depends on its date. */
async function withGitDate(dir, date, act) {
  const { PATH } = process.env;
  const hook = `export GIT_AUTHOR_DATE=${date} GIT_COMMITTER_DATE=${date}`;
  process.env.PATH = pathWithHook(mkdtempSync(join(dir, 'git-')), hook, 'git');
  await act().finally(() => Object.assign(process.env, { PATH }));
}
