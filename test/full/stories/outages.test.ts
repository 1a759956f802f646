import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inOrder } from '../../support/in-order.ts';
import { onHost, pathWithHook, warnings } from '../../world/interruptions.ts';
import { shop } from '../../world/scripts.ts';
import { SECRETS, SHOP, useWorld } from '../../world/world.ts';

const world = useWorld(({ dir }) => ({
  repos: { [SHOP]: shop('') },
  env: {
    PATH: pathWithHook(
      dir,
      `if [ -e ${dir}/no-sandbox ]; then echo 'bwrap: No permissions to create a namespace' >&2; exit 1; fi
      case "$*" in *bin/codex*) if [ -e ${dir}/no-codex ]; then echo 'Illegal instruction' >&2; exit 132; fi; esac`,
    ),
  },
  config: { host: { min_free_mb: 2 ** 40 } },
}));

const outages = async () => (await world.queue()).outages;

async function expectUncharged(issue) {
  const { spend, work } = await issue.record();
  expect({ spend, failures: work.failures, calls: issue.calls }).toEqual({ spend: [], failures: 0, calls: [] });
}

describe('the preflight spends nothing', () => {
  let issue: Awaited<ReturnType<typeof world.label>>;

  const step = inOrder();

  step('on a host that is short of disk', async () => {
    issue = await world.label('Waits for a fit host');

    await issue.reaches('queued', /cannot run sessions: it has less than [\d,]+ MB of free disk \(host.min_free_mb\)/);
    expect(await outages()).toEqual([expect.objectContaining({ scope: `host:${world.control.host}` })]);
    await expectUncharged(issue);
    expect(onHost(world.config.data_dir, 'workspaces')).toEqual([]);
  });

  step('with a key that the model refuses', async () => {
    world.model.setKey('another-key');
    await world.restart({ host: { min_free_mb: 1 } });

    await issue.reaches('queued', 'the model endpoint "openai" refuses its key (HTTP 401');
    await world.eventually(() => expect(world.model.refusals.length).toBeGreaterThan(2));
    expect(new Set(world.model.refusals.map(({ path }) => path))).toEqual(new Set(['/v1/responses']));
    expect(warnings(world, 'refuses its key')).toHaveLength(1);
    await expectUncharged(issue);
  });

  step('with an agent that cannot start', async () => {
    writeFileSync(join(world.dir, 'no-codex'), '');

    await issue.reaches('queued', /cannot run sessions: Codex cannot start: .*Illegal instruction/);
    await expectUncharged(issue);
  });

  step('when the sandbox has stopped working', async () => {
    writeFileSync(join(world.dir, 'no-sandbox'), '');

    await issue.reaches('queued', /cannot run sessions: The sandbox could not start: bwrap: No permissions/);
    await expectUncharged(issue);
  });

  step('and the Issue goes on by itself once all is well', async () => {
    world.model.setKey(SECRETS.MODEL_KEY);
    for (const fault of ['no-codex', 'no-sandbox']) rmSync(join(world.dir, fault));

    await issue.reaches('in-review', 'Sessions: 1 of');
    expect(await outages()).toEqual([]);
  });
});
