import { documents } from '../../adapters/store/document-kinds.ts';
import { updateDocument } from '../../adapters/store/documents.ts';
import { expectResumed, midTurn, tokensOf, warnings } from '../world/interruptions.ts';
import { shop } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const world = useWorld({ repos: { [SHOP]: shop('') } });
const outages = async () => (await world.queue()).outages;

test('a model outage in mid-turn is one pause, after which both agents resume', async () => {
  const issues = await Promise.all([midTurn(world, 'With Codex'), midTurn(world, 'With Pi', { labels: ['agent:pi'] })]);
  const spent = issues.map(({ calls }) => calls.reduce((sum, { tokens }) => sum + tokens, 0));

  const failure = { status: 503, message: 'Overloaded' };
  world.model.outage(failure);
  for (const { script } of issues) script.answer({ fail: failure });
  for (const issue of issues) await issue.reaches('queued', '"openai" is not working (HTTP 503: Overloaded)');
  expect(await outages()).toEqual([expect.objectContaining({ scope: 'endpoint:openai' })]);
  expect(await Promise.all(issues.map(tokensOf))).toEqual(spent);
  world.model.outage(undefined);

  for (const issue of issues) await expectResumed(issue);
  expect(warnings(world, 'is not working')).toHaveLength(1);
  expect(await outages()).toEqual([]);
});

describe.each([403, 429])("GitHub's %i with Retry-After", (status) => {
  const PAUSE = "GitHub's rate limit pauses";
  const isPaused = (issue) => world.eventually(async () => expect((await issue.status()).reason).toContain(PAUSE));
  const apiRequests = () => world.github.requests().filter(({ person, route }) => !person && !/^git /.test(route));

  test('is waited out, and costs no attempt', async () => {
    const issue = await midTurn(world, 'Meets the rate limit');
    await issue.reaches('working');
    const other = await world.openIssue('Comes during the pause');
    const earlier = apiRequests().length;

    const heal = world.github.rateLimit({ status, retryAfter: 3 });
    issue.script.answer();
    await world.eventually(() =>
      expect(apiRequests().slice(earlier)).toContainEqual(expect.objectContaining({ status })),
    );
    await other.label('agent', 'triager');

    await issue.reaches('in-review', 'Sessions: 1 of');
    await world.eventually(async () => expect((await other.record()).approvals).toHaveLength(1));
    heal();
    expect((await issue.record()).work.failures).toBe(0);
  });

  test('makes every caller wait, with one warning', async () => {
    const issue = await midTurn(world, 'Meets the rate limit');
    await issue.reaches('working');
    const other = await world.openIssue('Comes during the pause');
    const warned = warnings(world, PAUSE).length;

    // It outlasts the test, however slow the machine.
    const heal = world.github.rateLimit({ status, retryAfter: 3600 });
    issue.script.answer();
    await isPaused(issue);
    const pausedAt = Date.now();
    await other.label('agent', 'triager');
    await isPaused(other);

    expect(apiRequests().filter(({ at }) => at > pausedAt)).toEqual([]);
    expect(warnings(world, PAUSE)).toHaveLength(warned + 1);
    heal();
    await updateDocument(world.store, documents.githubLimit, () => ({}));
    // A running Control remembers the pause.
    await world.restart();
  });
});
