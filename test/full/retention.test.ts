import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keys } from '../../core/store-keys.ts';
import { inOrder } from '../support/in-order.ts';
import { editsThenWaits, expectResumed, onHost, tokensOf, warnings } from '../world/interruptions.ts';
import { asks, done, FIX, fixes, run, shop, turns } from '../world/scripts.ts';
import { SECRETS, SHOP, useWorld } from '../world/world.ts';

const filesOf = async (issue) => (await issue.world.store.list(keys.files(issue))).map(({ key }) => key);

describe('retention', () => {
  const world = useWorld({ repos: { [SHOP]: shop('') } });
  const onDisk = (folder) => onHost(world.config.data_dir, folder);
  const issues = {};

  beforeAll(async () => {
    const agent = turns([run('echo first > notes.txt'), asks('Which total?')], [run(FIX), done()]);
    issues.waiting = await world.label('Waits for an answer', { agent });
    issues.stopped = await world.label('Is stopped', { agent });
    for (const issue of Object.values(issues)) await issue.reaches('needs-you');
    await issues.stopped.unlabel();
    await issues.stopped.ends();
  });

  const step = inOrder();

  step('orphans and a damaged workspace are removed at start-up, and nothing else is', async () => {
    const { waiting, stopped } = issues;
    expect(await world.control.stop()).toBe(0);
    const kept = { workspaces: onDisk('workspaces'), files: [await filesOf(waiting), await filesOf(stopped)] };
    const plant = (folder, file, text = '') => {
      mkdirSync(join(world.config.data_dir, 'hosts/1', folder), { recursive: true });
      writeFileSync(join(world.config.data_dir, 'hosts/1', folder, file), text);
    };
    plant(`workspaces/${waiting.workflowId}.0`, 'state.json', '{');
    plant('workspaces/issue-999-1.1', 'state.json', '{"fence": 1}');
    plant(`workspaces/${waiting.workflowId}.2`, 'half-made');
    plant('scratch/job-killed', 'candidate.bundle');
    await world.store.write(`${keys.checkpoint(waiting, '1-never-recorded')}/tree.bundle`, 'half a checkpoint');

    await world.start();

    await world.eventually(async () => expect([await filesOf(waiting), await filesOf(stopped)]).toEqual(kept.files));
    expect(kept.workspaces).toHaveLength(2);
    expect(onDisk('workspaces').toSorted()).toEqual(kept.workspaces.toSorted());
    expect(onDisk('scratch')).toEqual([]);
  });

  step("idle workspaces and an ended run's files go, while its record and a waiting run's files stay", async () => {
    const { waiting, stopped } = issues;
    const [files, before] = [await filesOf(waiting), await stopped.record()];

    await world.restart({ retention: { workspaces: '1s', files: '1s' } });

    await world.eventually(async () => {
      expect([...onDisk('workspaces'), ...onDisk('mirrors'), ...(await filesOf(stopped))]).toEqual([]);
    });
    expect(await filesOf(waiting)).toEqual(files);
    const { approvals, spend } = before;
    expect(await stopped.record()).toMatchObject({ approvals, spend, run: { cause: 'expired' } });
  });

  step('a waiting run continues from its checkpoint', async () => {
    await issues.waiting.comment('The sum.');

    await issues.waiting.reaches('in-review');
    expect(issues.waiting.changedFiles()).toEqual(['notes.txt', 'total.sh']);
    expect(issues.waiting.calls.at(-1).conversation).toBe(issues.waiting.calls[0].conversation);
  });

  step('a new label starts an expired run afresh, on the budget that it had', async () => {
    const { stopped } = issues;
    stopped.script = fixes();

    await stopped.label();

    await stopped.reaches('in-review', /Tokens: 480 of .* Sessions: 2 of/);
    expect(stopped.calls.at(-1).prompts).toEqual([expect.stringContaining('The total should be 3.')]);
    expect(stopped.changedFiles()).toEqual(['total.sh']);
  });
});

describe('50 Issues', () => {
  const SLOTS = 6;
  const world = useWorld({
    repos: { [SHOP]: shop('') },
    config: {
      limits: { sessions: SLOTS, sessions_per_repo: SLOTS },
      recovery: { heartbeat_timeout: '6s' },
      retention: { workspaces: '5s', files: '5s' },
    },
  });
  const issues = [];
  const victims = [];
  const kilobytes = () => Number.parseInt(execFileSync('du', ['-sk', world.config.data_dir], { encoding: 'utf8' }), 10);
  let usedAtFirst: number;

  const step = inOrder();

  step('queued behind a revoked key are one pause with one reason, and none fails or is charged', async () => {
    usedAtFirst = kilobytes();
    world.model.setKey('another-key');
    for (let index = 0; index < 50; index++) {
      const isVictim = index % 3 === 0;
      issues.push(await world.label(`Issue ${index}`, { agent: isVictim ? editsThenWaits() : fixes() }));
      if (isVictim) victims.push(issues.at(-1));
    }

    const { outages, next } = await world.eventually(async () => {
      const queue = await world.queue();
      expect(queue.waiting).toBe(50);
      return queue;
    });
    expect(outages).toMatchObject([{ scope: 'endpoint:openai', reason: expect.stringContaining('refuses its key') }]);
    expect(new Set(next.map(({ reason }) => reason))).toEqual(new Set([outages[0].reason]));
    expect(warnings(world, 'refuses its key')).toHaveLength(1);
    for (const issue of issues) {
      await world.eventually(async () => expect(await issue.status()).toMatchObject({ phase: 'queued' }));
      expect(await issue.record()).toMatchObject({ spend: [], lastSession: 1, work: { failures: 0 } });
    }
    expect(world.model.calls).toEqual([]);
  });

  step('are each delivered once when the key is back, although a third are killed in mid-turn', async () => {
    world.model.setKey(SECRETS.MODEL_KEY);
    // As an operator does who has a new key. Without it the next try may be minutes away by now.
    await world.restart();

    for (let left = victims; left.length > 0; left = left.filter(({ script }) => !script.goesOn)) {
      const waiting = () => left.filter(({ script }) => script.waiting);
      const wave = Math.min(SLOTS, left.length);
      // The deadline is for each model call, not for the whole wave.
      while (waiting().length < wave) {
        const { length } = world.model.calls;
        await world.eventually(() => expect(world.model.calls.length).toBeGreaterThan(length));
      }
      for (const issue of waiting())
        await world.eventually(async () => expect(await tokensOf(issue)).toBeGreaterThan(0));
      await world.control.kill();
      for (const { script } of waiting()) script.goOn();
      await world.start();
    }

    for (const issue of victims) await expectResumed(issue);
    for (const issue of issues) await issue.reaches('in-review', 'Sessions: 1 of');
    expect(issues.map(({ pulls }) => pulls.length)).toEqual(issues.map(() => 1));
  });

  step('leave the disk as it was once they are closed, but for their records', async () => {
    for (const issue of issues) await issue.close();

    for (const issue of issues) await world.eventually(async () => expect(await filesOf(issue)).toEqual([]));
    await world.eventually(() => expect(kilobytes()).toBe(usedAtFirst));
    expect(readdirSync(world.config.store.path)).not.toContain(keys.issueFiles);
    expect(await world.store.list('records')).toHaveLength(50);
  });
});
