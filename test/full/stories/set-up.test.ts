import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { git } from '../../../adapters/git/git.ts';
import { createRepository } from '../../../simulator/git-repository.ts';
import { shell } from '../../workspaces/rig.ts';
import { accepts, owner, verifier, withGraph } from '../../world/graphs.ts';
import { onHost } from '../../world/interruptions.ts';
import { Operator } from '../../world/operator.ts';
import { asks, done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const POSTGRES = `services:
  db:
    run: initdb -D /tmp/db -A trust -U postgres > /dev/null && exec postgres -D /tmp/db -k /tmp -c cluster_name=shop-story
    ready: pg_isready -h 127.0.0.1
verify:
  - psql -h 127.0.0.1 -U postgres -f schema.sql -v ON_ERROR_STOP=1
  - psql -h 127.0.0.1 -U postgres -Atc 'select count(*) from orders' | grep -x 0
`;

/** Stands for a registry that answers only when the test lets it. */
const waiting = [];
const server = createServer((_request, response) => waiting.push(response));
afterAll(() => server.close().closeAllConnections());

const world = useWorld(async ({ github, dir }) => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const install = `install: ["echo half > ~/installed; echo Fetching; curl -fsS http://${host} > ~/installed"]\n`;

  const lib = join(dir, 'seeds', 'lib');
  await createRepository(lib, { version: '1\n' });
  const pins = shell(lib, 'git rev-parse HEAD; echo 2 > version; git commit -qam Two; git rev-parse HEAD').split('\n');
  await github.addRepository('acme/lib', lib);
  const app = join(dir, 'seeds', 'app');
  await createRepository(app, shop(undefined, { '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../lib\n' }));
  const pin = (sha) => `git update-index --add --cacheinfo 160000,${sha},lib`;
  shell(
    app,
    `${pin(pins[0])}; git commit -qm Pin; git checkout -qb bump; ${pin(pins[1])}
    git lfs install --local --skip-repo; git lfs track "*.bin"; echo pixels > logo.bin; echo 'echo 0' > total.sh
    git add .gitattributes logo.bin total.sh; git commit -qm Bump; git checkout -q main`,
  );
  for (const name of ['acme/app', 'acme/twin']) await github.addRepository(name, app);

  const repos = {
    'acme/slow': shop(`${install}verify: [grep whole ~/installed, sh check.sh]\n`),
    'acme/orders': shop(POSTGRES, { 'schema.sql': '' }),
    'acme/served': shop('services: { web: { run: sh serve.sh, ready: test -e /tmp/up } }\nverify: [sh check.sh]\n', {
      'serve.sh': 'echo No licence; exit 3\n',
    }),
  };
  const config = {
    sandbox: { allow_hosts: [host] },
    submodule_repos: ['acme/lib'],
    recovery: { heartbeat_timeout: '4s' },
  };
  return { repos, config: { ...config, repos: [...Object.keys(repos), 'acme/app', 'acme/twin'] } };
});

async function bumpBase({ repo }) {
  const bump = world.github.branchSha(repo, 'bump');
  const { cloneUrl, path } = world.github.repository(repo);
  await git(path, ['push', cloneUrl, `${bump}:refs/heads/main`], { token: 'token-maintainer' });
  return bump;
}

test('an install shows in the status and the log, survives a crash, and serves two Issues and their verifications', async () => {
  const issues = [await world.label('One', { repo: 'acme/slow' }), await world.label('Two', { repo: 'acme/slow' })];
  for (const issue of issues) await issue.reaches('working', 'Set-up is running: echo half');
  await world.eventually(async () => {
    const pages = await Promise.all(issues.map(({ name }) => new Operator(world).get('logs', { issue: name })));
    expect(pages.flatMap(({ body }) => body.events)).toMatchObject([
      { type: 'command' },
      { type: 'output', text: 'Fetching\n' },
    ]);
    expect(waiting).toHaveLength(1);
  });

  await world.control.kill();
  expect(onHost(world.config.data_dir, 'installs')).toEqual([]);
  await world.start();
  await world.eventually(() => expect(waiting).toHaveLength(2));
  waiting[1].end('whole');

  for (const issue of issues) await issue.reaches('in-review', /install: .* passed earlier[\s\S]*Sessions: 1 of/);
  expect(waiting).toHaveLength(2);
});

test.each(['codex', 'pi'])(
  'Postgres runs beside %s and beside the checks, and dies with each sandbox',
  async (name) => {
    const work = `echo 'create table orders (id int);' > schema.sql
    psql -h 127.0.0.1 -U postgres -f schema.sql -c 'insert into orders values (1)'; cat ~/.control/services/db.log`;
    const agent = turns([run(work), done()]);
    const issue = await world.label('Add orders', { repo: 'acme/orders', labels: [`agent:${name}`], agent });
    expect(await issue.reaches('in-review')).toMatch(/✅ service: `db` started[\s\S]*Sessions: 1 of/);
    expect(issue.calls[0].prompts[0]).toContain('~/.control/services: db');
    expect(issue.calls[1].outputs[0]).toMatch(/INSERT 0 1.*ready to accept connections/s);
    expect(issue.changedFiles()).toEqual(['schema.sql']);
    expect(execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' })).not.toContain('shop-story');
  },
);

test("a graph's verifier has the services to test with", async () => {
  const nodes = [owner('api', { write: ['schema.sql'] }), verifier('check', ['api'])];
  const scripts = {
    api: turns([run("echo 'create table orders (id int);' > schema.sql"), done()]),
    check: turns([run('psql -h 127.0.0.1 -U postgres -f schema.sql'), accepts()]),
  };
  const issue = await withGraph(world, nodes, scripts, { repo: 'acme/orders' });
  await issue.reaches('in-review');
  expect(issue.callsOf('check').at(-1).outputs[0]).toContain('CREATE TABLE');
});

test('a service that fails costs no session, but one that the agent broke is left for it to mend', async () => {
  const agent = turns(
    [run(`${FIX}; echo 'echo Oops; exit 1' > serve.sh`), done()],
    [run('git checkout serve.sh'), done()],
  );
  const issue = await world.label('Fix the total', { repo: 'acme/served', agent });
  const comment = await issue.reaches('needs-you', 'the service web failed with exit code 3');
  expect(comment).toMatch(/No licence[\s\S]*Sessions: 0 of/);

  await world.github.as('maintainer').commitFile(issue.repo, { path: 'serve.sh', content: 'touch /tmp/up\n' });
  await issue.comment('/control retry');
  expect(await issue.reaches('in-review')).toContain('Sessions: 2 of');
  expect(issue.calls.at(-1).prompts.at(-1)).toMatch(/Verification failed.*Oops.*Not all is running/s);
});

test("an agent that merges the base, and leaves a submodule where it was, does not undo the base's new pin", async () => {
  const agent = turns(
    [run('echo 1 > note'), asks('Well?')],
    [run('git merge -q origin/main; echo "echo 3" > total.sh'), done()],
  );
  const issue = await world.label('Fix the total', { repo: 'acme/twin', agent });
  await issue.reaches('needs-you');
  const bump = await bumpBase(issue);
  await issue.comment('Go on.');
  await issue.reaches('in-review');
  expect(issue.git('rev-parse', `${issue.branch}^`)).toBe(bump);
  expect(issue.changedFiles()).toEqual(['note', 'total.sh']);
});

test('a conflict with a base that has moved a submodule and begun to use LFS undoes neither, and LFS edits outlive the workspace', async () => {
  const resolve = 'cat lib/version logo.bin; echo "echo 3" > total.sh; echo drawn > mine.bin';
  const agent = turns([run(FIX), done()], [run(resolve), asks('Like so?')], [run('cat mine.bin lib/version'), done()]);
  const issue = await world.label('Fix the total', { repo: 'acme/app', agent });
  await issue.reaches('in-review');
  const bump = await bumpBase(issue);
  await issue.reaches('needs-you', 'question');
  expect(issue.calls.at(-1).outputs.at(-1)).toMatch(/^2\npixels$/m);

  expect(await world.control.stop()).toBe(0);
  await world.start('start', { data_dir: join(world.dir, 'other-disk'), recovery: { host_timeout: '2s' } });
  await issue.comment('Yes.');
  await issue.reaches('in-review');
  expect(issue.calls.at(-1).outputs.at(-1)).toMatch(/^drawn\n2$/m);
  expect(issue.changedFiles()).toEqual(['mine.bin', 'total.sh']);
  expect(issue.git('rev-parse', `${issue.branch}^2`)).toBe(bump);
});
