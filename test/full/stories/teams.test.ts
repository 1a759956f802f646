import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { keys } from '../../../core/store-keys.ts';
import { processesWith } from '../../world/processes.ts';
import { done, FIX, gate, run, shop, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const QUIET_MS = 6000;
const MARKER = `teammate-${randomUUID()}`;
const SKILL = { '.agents/skills/a/SKILL.md': '---\nname: repo-skill\ndescription: Use it\n---\n' };

const world = useWorld(async ({ dir }) => {
  await writeFile(join(dir, 'team.json'), JSON.stringify({ marker: MARKER }));
  const team = {
    kind: 'pi',
    model: 'gpt-6.2-sol',
    extensions: [resolve('test/support/team-extension.mjs')],
    files: { '.pi/agent/team/settings.json': 'team.json' },
  };
  return {
    repos: { 'acme/shop': shop(undefined, SKILL), 'acme/trusted': shop(undefined, SKILL) },
    config: {
      trusted_repos: ['Acme/Trusted'],
      agents: { team },
      recovery: { quiet_period: `${QUIET_MS}ms` },
      budget: { failures_in_a_row: 1 },
    },
  };
});

const isTeammate = ({ prompts }) => prompts[0].startsWith('Teammate');
const leftovers = (issue) => processesWith(`${MARKER}-${issue.name}`);

/** The lead starts a teammate, stops once that is at work, and fixes the total when it is woken. */
function team(teammate, wakes) {
  const waits = async () => {
    await teammate.reached;
    return { say: 'Waiting for my teammate' };
  };
  const lead = turns(
    [({ raw }) => (raw.includes('Teammate started') ? waits() : { tool: 'spawn_teammate', arguments: { wakes } })],
    [run(FIX), done()],
  );
  return { labels: ['agent:team'], agent: (call) => (isTeammate(call) ? teammate(call) : lead(call)) };
}

function leadStops(issue) {
  return world.eventually(() => expect(issue.calls.some(({ reply }) => reply?.say?.startsWith('Waiting'))).toBe(true));
}

test.concurrent('a lead waits for its teammate, whose tokens count and whose processes end with the session', async () => {
  const teammate = gate({ say: 'Use a plus', usage: { input: 7000, output: 700 } });
  const issue = await world.label('Fix the total', team(teammate, true));
  const { prompts } = await teammate.reached;
  await leadStops(issue);
  // The only sign of life for longer than the quiet period is one model call that says nothing.
  await setTimeout(QUIET_MS + 1500);
  expect(leftovers(issue)).not.toEqual([]);
  teammate.open();
  await issue.reaches('in-review');

  expect(prompts).toEqual([`Teammate helper for GitHub Issue ${issue.name} as coordinator in session 1`]);
  expect(issue.calls.at(-1).prompts[1]).toContain('Report: Use a plus');
  expect(issue.calls.at(-1).raw).not.toContain('repo-skill');
  expect(await issue.status()).toMatchObject({ sessions: 1, tokens: 7700 + 4 * 120 });
  expect(leftovers(issue)).toEqual([]);
});

test.concurrent('a lead that is never woken fails after the quiet period', async () => {
  const teammate = gate({ say: 'Use a plus' });
  const issue = await world.label('Fix the total', team(teammate, false));
  await leadStops(issue);
  expect(leftovers(issue)).not.toEqual([]);
  teammate.open();

  expect(await issue.reaches('needs-you', /nothing woke it for 6/)).toContain('Waiting for my teammate');
  expect(leftovers(issue)).toEqual([]);
});

test.concurrent("a person's message wakes a waiting lead, and its result ends a teammate that still works", async () => {
  const teammate = gate({ say: 'Too late' });
  const issue = await world.label('Fix the total', team(teammate, true));
  await leadStops(issue);
  await issue.comment('/control tell Do it yourself.');
  await issue.reaches('in-review');

  expect(issue.calls.at(-1).prompts).toEqual([expect.any(String), expect.stringContaining('Do it yourself.')]);
  expect(await issue.status()).toMatchObject({ sessions: 1 });
  await (await teammate.reached).closed;
  expect(leftovers(issue)).toEqual([]);
});

test('after a crash the lead is told which teammates were lost, and their edits are published', async () => {
  const writer = gate({ say: 'Never heard' });
  const agent = ({ prompts, step, raw }) => {
    if (prompts[0].startsWith('Teammate reader')) return { say: 'Use a plus' };
    if (prompts[0].startsWith('Teammate writer')) return step === 0 ? run(FIX) : writer();
    if (prompts.at(-1).includes('were lost')) return done();
    const name = ['reader', 'writer'][prompts.length - 1];
    const isStarted = raw.match(/Teammate started/g)?.length === prompts.length;
    return isStarted
      ? { say: `Waiting for the ${name}` }
      : { tool: 'spawn_teammate', arguments: { name, wakes: true } };
  };
  const issue = await world.label('Fix the total', { labels: ['agent:team'], agent });
  await writer.reached;
  await world.eventually(() => expect(issue.calls.map(({ reply }) => reply?.say)).toContain('Waiting for the writer'));
  await world.control.kill();
  await world.start();
  await issue.reaches('in-review');

  expect(issue.calls.at(-1).prompts.at(-1)).toMatch(
    /will send no report: writer\. The edits that they had made are kept/,
  );
  expect(await issue.status()).toMatchObject({ sessions: 1 });
});

test("a trusted repository's skills load, also after it is renamed", async () => {
  await world.eventually(async () => expect(await world.store.list(keys.repositories)).toHaveLength(2));
  await world.github.as('maintainer').request('PATCH', '/repos/acme/trusted', { name: 'renamed' });
  const issue = await world.label('Fix the total', { repo: 'acme/renamed' });
  await issue.reaches('in-review');

  expect(issue.calls[0].raw).toContain('repo-skill');
});
