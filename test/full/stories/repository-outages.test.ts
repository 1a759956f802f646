import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { range } from 'es-toolkit';
import { execa } from 'execa';
import { createRepository } from '../../../simulator/git-repository.ts';
import { shell } from '../../workspaces/rig.ts';
import { Operator } from '../../world/operator.ts';
import { fixes, shop } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const LAUNCHER = fileURLToPath(new URL('../../../bin/agent-control', import.meta.url));
const ATTIC = 'acme/attic';
const world = useWorld(async ({ dir, github }) => {
  const seed = join(dir, 'attic');
  await createRepository(seed, shop());
  shell(seed, 'git lfs install --local --skip-repo; git lfs track "*.bin"; echo pixels > logo.bin');
  shell(seed, 'git add -A; git commit -qm Logo');
  await github.addRepository(ATTIC, seed);
  return { config: { repos: [SHOP, ATTIC], limits: { sessions_per_repo: 2 } }, start: false };
});
const api = new Operator(world);
beforeAll(async () => {
  await world.start('serve');
  await world.start('worker');
});

const outages = async () => (await api.get('status')).body.outages;
const showsOutage = (cause) =>
  world.eventually(async () =>
    expect(await outages()).toEqual([
      expect.objectContaining({ scope: `repo:${ATTIC}`, reason: expect.stringMatching(cause) }),
    ]),
  );
const showsNone = () => world.eventually(async () => expect(await outages()).toBeUndefined());

test.each([
  // First, while the mirror lacks the object.
  ['LFS hangs', () => world.github.hangRepository(ATTIC, { routes: /^git lfs / }), /no answer from .*attic/],
  ['git hangs', () => world.github.hangRepository(ATTIC, { routes: /^git / }), /no answer from .*attic/],
  ['API fails', () => world.github.breakRepository(ATTIC), /GitHub answered 500/],
])('a repository whose %s is an outage, and its Issue goes on afterwards', async (_, spoil, cause) => {
  const heal = spoil();
  const issue = await world.label('Waits', { repo: ATTIC });
  await showsOutage(cause);
  const { stdout } = await execa(LAUNCHER, ['status', '--config', world.configFile]);
  expect(stdout).toContain(`Outage: ${ATTIC} is out of reach`);
  await world.eventually(async () => expect((await issue.status()).reason).toContain(`${ATTIC} is out of reach`));
  heal();
  await issue.reaches('in-review', 'Sessions: 1 of');
  await showsNone();
});

test('while the API of one with 60 Issues hangs, another delivers, the outage shows, and a stop works', async () => {
  const busy = await world.label('At work', { repo: ATTIC, agent: () => new Promise(() => {}) });
  await busy.reaches('working');
  await world.eventually(() => expect(busy.calls).toHaveLength(1));
  await api.post('pause', { repo: ATTIC });
  const heal = world.github.hangRepository(ATTIC);
  const waiting = [];
  for (const index of range(60)) waiting.push(await world.label(`Waits ${index}`, { repo: ATTIC }));

  await world.wake(busy);
  expect((await api.post('stop', { issue: busy.name })).status).toBe(200);
  await busy.calls[0].closed;
  await (await world.label('Is not held up', { agent: fixes() })).reaches('in-review');

  await showsOutage(/did not answer GET/);
  await world.eventually(async () => expect(await busy.status()).toMatchObject({ phase: 'stopped' }));
  expect((await api.get('status', { repo: SHOP })).body.outages).toBeUndefined();
  expect((await api.get('queue')).body.outages).toEqual([expect.objectContaining({ scope: `repo:${ATTIC}` })]);
  expect((await api.send('GET', '/metrics')).body.split('\n')).toEqual(
    expect.arrayContaining([
      'control_outages 1',
      `control_repository_outage{repo="${ATTIC}"} 1`,
      `control_repository_outage{repo="${SHOP}"} 0`,
    ]),
  );
  expect(await api.send('GET', '/readyz')).toEqual({ status: 200, body: { ok: true, repositoryOutages: 1 } });

  heal();
  await showsNone();
  await busy.reaches('stopped', 'Stopped by');
  await world.eventually(async () => expect((await world.queue()).waiting).toBe(waiting.length));
}, 300_000);
