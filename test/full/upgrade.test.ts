import { join } from 'node:path';
import { git, replayLog } from '../upgrade/github-log.ts';
import { ALERT, EDITS, RELEASES, unpack, worldOptions } from '../upgrade/release.ts';
import { nodeOf, nodeScripts } from '../world/graphs.ts';
import { sender } from '../world/integrations.ts';
import { editsThenWaits } from '../world/interruptions.ts';
import { Operator } from '../world/operator.ts';
import { writes } from '../world/pulls.ts';
import { SHOP, useWorld } from '../world/world.ts';

/** It makes the edit only if its conversation does not hold it. */
const goesOn = (edit) => Object.assign(editsThenWaits(edit), { goesOn: true });
const AGENTS = {
  queued: writes('queued.txt'),
  'mid-turn': goesOn(EDITS['mid-turn']),
  asking: writes('answer.txt'),
  graph: nodeScripts({ ui: goesOn(EDITS.graph) }),
  'in-review': writes('review.txt'),
  merged: writes('merged.txt'),
};

describe.each(RELEASES)('after an upgrade from %s', (release) => {
  const issues = {};
  const world = useWorld(async (world) => {
    const { dir, github } = world;
    const recorded = await unpack(release, dir);
    git(dir, 'clone', '--mirror', 'github.bundle', 'clone');
    await replayLog(world, SHOP, join(dir, 'clone'), recorded.log);
    for (const [state, before] of Object.entries(recorded.issues)) {
      const issue = world.adopt(SHOP, before.number, AGENTS[state]);
      const commentIds = () => github.comments(SHOP, issue.number).map(({ id }) => id);
      issues[state] = Object.assign(issue, { commentIds, before: { ...before, commentIds: commentIds() } });
    }
    return worldOptions(dir);
  });
  const operator = new Operator(world);
  const statusOf = async ({ name }) => (await operator.get('status', { issue: name })).body.issues[0];
  const conversationsOf = (calls) => [...new Set(calls.map(({ conversation }) => conversation))];

  /** Merges its one pull request. It has then paid for what it had before and for the calls since, and no more. */
  async function expectDelivered(issue, { sessions, newComments = 0 }) {
    await issue.reaches('in-review');
    await issue.merge();
    await issue.reaches('done');
    await issue.ends();
    const tokens = issue.calls.reduce((sum, call) => sum + call.tokens, issue.before.status.tokens);
    const receipt = { pullRequest: issue.pulls[0].number, onBase: true, sessions, tokens };
    expect(await statusOf(issue)).toMatchObject({ phase: 'done', sessions, tokens, receipt });
    expect(issue.pulls).toHaveLength(1);
    expect(issue.commentIds()).toEqual([...issue.before.commentIds, ...Array(newComments).fill(expect.any(Number))]);
    expect(world.log.filter((line) => /damaged|nondeterminism/i.test(line))).toEqual([]);
  }

  test('the Issue in mid-turn goes on in its conversation, with its edit', async () => {
    const issue = issues['mid-turn'];
    await expectDelivered(issue, { sessions: 1 });
    expect(conversationsOf(issue.calls)).toEqual(issue.before.conversations);
    expect(issue.calls.at(-1).outputs.at(-1)).toMatch(/^first$/m);
    expect(issue.git('show', 'main:notes.txt')).toBe('first');
  });

  test('the queued Issue gets its slot, and its key still names it', async () => {
    const { queued } = issues;
    await expectDelivered(queued, { sessions: 1 });
    expect(queued.git('show', 'main:queued.txt')).toMatch(/^\d+$/);
    const again = await operator.post('submit', { repo: SHOP, title: 'Queued', body: 'Write a file.', key: 'queued' });
    expect(again.body).toMatchObject({ issue: queued.name, created: false });
  });

  test('the graph keeps its finished node, resumes the running one and starts the last', async () => {
    const { graph } = issues;
    await expectDelivered(graph, { sessions: 3 });
    expect([...new Set(graph.calls.map(nodeOf))]).toEqual(['ui', 'check']);
    const resumed = conversationsOf(graph.calls.filter((call) => nodeOf(call) === 'ui'));
    expect(resumed).toHaveLength(1);
    expect(graph.before.conversations).toContain(resumed[0]);
    expect([graph.git('show', 'main:api/work'), graph.git('show', 'main:ui/notes.txt')]).toEqual(['by api', 'first']);
  });

  test('the Issue that asked waits for its answer, and takes it into its conversation', async () => {
    const { asking } = issues;
    expect(await asking.settles()).toMatchObject({ phase: 'needs-you' });
    expect([asking.calls, asking.commentIds()]).toEqual([[], asking.before.commentIds]);
    await asking.comment('answer.txt, please.');
    await expectDelivered(asking, { sessions: 2, newComments: 1 });
    expect(conversationsOf(asking.calls)).toEqual(asking.before.conversations);
    expect(asking.calls[0].prompts.at(-1)).toContain('answer.txt, please.');
    expect(asking.labels).not.toContain('control:needs-you');
  });

  test('the pull request in review stays as it is, until feedback resumes its conversation', async () => {
    const issue = issues['in-review'];
    const { headSha } = issue.before.status;
    expect(await issue.settles()).toMatchObject({ phase: 'in-review', headSha });
    expect(issue.calls).toEqual([]);
    await world.github.as('maintainer').comment(SHOP, issue.pulls[0].number, 'One more line.');
    await world.eventually(async () => {
      const status = await statusOf(issue);
      expect(status.headSha).not.toBe(headSha);
      expect(status.phase).toBe('in-review');
    });
    await expectDelivered(issue, { sessions: 2 });
    expect(conversationsOf(issue.calls)).toEqual(issue.before.conversations);
    expect(issue.git('show', 'main:review.txt')).toMatch(/^\d+\n\d+$/);
  });

  test('the merged Issue stays done when it is woken, with its receipt and spend', async () => {
    const { merged } = issues;
    const { receipt, tokens, sessions, headSha } = merged.before.status;
    await world.wake(merged);
    await merged.ends();
    expect(receipt.mergeSha).toBe(merged.git('rev-list', '--first-parent', '--reverse', 'main').split('\n')[1]);
    expect(await statusOf(merged)).toMatchObject({ phase: 'done', receipt, tokens, sessions, headSha });
    expect([merged.calls, merged.pulls.length, merged.commentIds()]).toEqual([[], 1, merged.before.commentIds]);
  });

  test("a source's event is still known, and so is a pause", async () => {
    const repeated = await sender(world, 'alerts', world.env.SOURCE_SECRET)(ALERT, { id: ALERT.key });
    expect(repeated.outcome).toBe('repeated');
    expect((await world.queue()).pausedRepos).toEqual(['acme/other']);
  });
});
