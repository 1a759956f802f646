import { randomInt } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';
import { keys } from '../../core/store-keys.ts';
import { freePort } from '../support/ports.ts';
import { EDIT, expectResumed, midTurn, onHost } from '../world/interruptions.ts';
import { processesWith } from '../world/processes.ts';
import { done, shop } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

let temporal: { options; server };
const world = useWorld(async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'control-temporal-'));
  const options = { dataDir, port: await freePort(), ui: false };
  temporal = { options, server: await startEmbeddedTemporal(options) };
  return {
    repos: { [SHOP]: shop('') },
    config: {
      temporal: { address: temporal.server.address, namespace: 'default' },
      // No checkpoint comes in time, so what resumes is the workspace itself.
      recovery: { heartbeat_timeout: '5s', checkpoint_every: '1h' },
    },
  };
});
afterAll(async () => {
  await temporal.server.stop();
  await rm(temporal.options.dataDir, { recursive: true });
});

describe('after kill -9 and a restart', () => {
  const child = `sleep 600.${randomInt(1e9)}`;
  const issues = {};

  beforeAll(async () => {
    const detach = `(trap '' TERM HUP; setsid ${child} >/dev/null 2>&1 &)`;
    [issues.codex, issues.pi] = await Promise.all([
      midTurn(world, 'With Codex'),
      midTurn(world, 'With Pi', { labels: ['agent:pi'], edit: `${EDIT}; ${detach}` }),
    ]);
    await world.eventually(() => expect(processesWith(child.replace(' ', '\0'))).toHaveLength(1));
    for (const issue of Object.values(issues)) {
      await issue.comment('Mind the rounding.');
      await issue.settles();
    }
    await world.control.kill();
  });

  test('nothing of the sandboxes survives, not even a detached child that ignores SIGTERM', async () => {
    await world.eventually(() => expect(processesWith(child.replace(' ', '\0'))).toEqual([]));
    await Promise.all(Object.values(issues).map(({ script }) => script.waiting.closed));
  });

  describe('once Control is back', () => {
    beforeAll(async () => {
      for (const { script } of Object.values(issues)) script.goOn();
      await world.start();
    });

    test.each(['codex', 'pi'])('%s resumes its conversation with its edits, in the same session', async (agent) => {
      await expectResumed(issues[agent]);
      expect(issues[agent].calls.at(-1).agent).toBe(agent);
    });

    test.each(['codex', 'pi'])('%s gets the comment that had arrived in mid-turn', async (agent) => {
      await issues[agent].reaches('in-review');
      expect(issues[agent].calls.at(-1).prompts.join('\n')).toContain('Mind the rounding.');
    });

    test("the killed worker's scratch folders are gone", () =>
      world.eventually(() => expect(onHost(world.config.data_dir, 'scratch')).toEqual([])));
  });
});

test('a turn that finishes while Temporal is down is not bought again', async () => {
  const issue = await midTurn(world, 'Without Temporal');
  await temporal.server.stop();

  issue.script.answer(done('Finished alone.'));
  await world.eventually(async () => expect(await world.store.list(`${keys.files(issue)}/candidates`)).not.toEqual([]));
  const calls = issue.calls.length;
  // A new worker cannot deliver the old one's answer to Temporal late, so the activity does run again.
  await world.control.kill();
  temporal.server = await startEmbeddedTemporal(temporal.options);
  await world.start();

  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(issue.calls).toHaveLength(calls);
  expect(issue.pulls).toEqual([expect.objectContaining({ body: expect.stringContaining('Finished alone.') })]);
});
