import { once } from 'node:events';
import { mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { SetupError } from '../../../core/errors.ts';
import { localGitHubCommand } from '../../../operator/cli/commands/local-github.ts';
import { git, makeSource, useGitHub } from '../../github/setting.ts';

const the = useGitHub();

test.each(['SIGINT', 'SIGTERM'] as const)('local-github serves until %s, and leaves nothing behind', async (signal) => {
  const temp = mkdtempSync(join(the.root, 'temp-'));
  const module = new URL('../../../operator/cli/commands/local-github.ts', import.meta.url);
  const script = `const { localGitHubCommand } = await import('${module}'); await localGitHubCommand().parseAsync();`;
  const flags = ['--port', '0', '--repo', `acme/shop=${the.source}`, '--user', 'a:admin', '--user', 'b:read', '--json'];
  const server = execa(process.execPath, ['--input-type=module', '-e', script, '--', ...flags], {
    env: { TMPDIR: temp },
  });
  try {
    const { url } = JSON.parse(String(await once(server.stdout, 'data')));
    const response = await fetch(`${url}/repos/acme/shop`, { headers: { authorization: 'token token-b' } });
    expect(await response.json()).toMatchObject({ default_branch: 'trunk', permissions: { pull: true, push: false } });
    expect(readdirSync(temp)).toHaveLength(1);
  } finally {
    server.kill(signal);
  }
  expect((await server).exitCode).toBe(0);
  expect(readdirSync(temp)).toEqual([]);
});

test('bad usage is a set-up error that names the cause', async () => {
  const repo = ['--repo', `acme/shop=${the.source}`];
  const user = ['--user', 'a:admin'];
  const listeners = ['SIGINT', 'SIGTERM'].map((signal) => process.listenerCount(signal));
  for (const [flags, cause] of [
    [user, 'at least one --repo'],
    [['--repo', 'acme/shop', ...user], 'must read OWNER/NAME=PATH'],
    [['--repo', `shop=${the.source}`, ...user], 'write it as OWNER/NAME'],
    [['--repo', `acme/shop=${the.root}/missing`, ...user], 'Cannot copy the git repository'],
    [[...repo, '--user', 'a:owner'], '"owner" is not a permission'],
    [[...repo, ...user, '--user', 'A:read'], 'names A twice'],
    [[...repo, ...user, '--port', '70000'], '--port must be'],
    [[...repo, ...user, '--port', new URL(the.github.url).port], 'in use'],
    [[...repo, ...user, '--secret', 's'], 'go together'],
    [[...repo, ...user, '--webhook', 'localhost:1', '--secret', 's'], 'http or https URL'],
  ]) {
    const failure = await localGitHubCommand()
      .parseAsync(flags, { from: 'user' })
      .catch((error) => error);
    expect(failure).toBeInstanceOf(SetupError);
    expect(failure.message).toContain(cause);
  }
  expect(['SIGINT', 'SIGTERM'].map((signal) => process.listenerCount(signal))).toEqual(listeners);
});

test('a repository with a detached HEAD starts on main, and one with no commit is refused', async () => {
  const source = await makeSource(join(the.root, 'detached'));
  await git(source, 'checkout', '--quiet', '--detach');
  await git(source, 'commit', '--quiet', '--allow-empty', '-m', 'Detached');
  await the.github.addRepository('acme/detached', source);
  expect(the.github.repository('acme/detached').defaultBranch).toBe('main');
  expect(the.github.branchSha('acme/detached', 'main')).toBe(await git(source, 'rev-parse', 'HEAD'));

  await git(the.root, 'init', '--quiet', 'empty');
  await expect(the.github.addRepository('acme/empty', join(the.root, 'empty'))).rejects.toThrow('no commit');
});
